"""Random matrices and the Marchenko-Pastur law."""
