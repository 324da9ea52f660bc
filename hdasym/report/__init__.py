"""Figures and pages, made from result records. Nothing is computed here."""
