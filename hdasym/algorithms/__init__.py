"""Algorithms on batches of kernel matrices. They know no scenario."""
