"""The pages about Hirota's paper."""
