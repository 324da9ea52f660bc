"""The real algorithms on random data. Nothing here consults the analysis."""
