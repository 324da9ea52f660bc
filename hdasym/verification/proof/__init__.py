"""Proof of a claim over its whole ranges, by an SMT solver."""
