"""Synthetic data with a known number of clusters.

A family is a function of a random generator that returns one array of points per cluster. Every
size, separation and noise level is drawn afresh. The count's constants were chosen on all but those
in `correlated`; fit_counting.py refits them.
"""

from families import blobs, correlated, crowded, shapes, single, wide

GROUPS = (
    blobs.GROUPS | shapes.GROUPS | crowded.GROUPS | wide.GROUPS | correlated.GROUPS | single.GROUPS
)
