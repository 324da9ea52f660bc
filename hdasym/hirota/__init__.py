"""Hirota's paper: its count of clusters, its tables, and its claims about spectra."""
