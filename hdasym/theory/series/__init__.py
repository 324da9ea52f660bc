"""Asymptotic series in d, with exact coefficients that may depend on the parameters."""
