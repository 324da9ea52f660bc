"""Synthetic data with a known number of clusters, on which the count's constants were chosen.

A family is a function of a random generator that returns one array of points per cluster. Every
size, separation and noise level is drawn afresh.
"""

from families import blobs, shapes, single, wide

GROUPS = blobs.GROUPS | shapes.GROUPS | wide.GROUPS | single.GROUPS
