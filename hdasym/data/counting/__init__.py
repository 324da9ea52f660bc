"""The number of clusters in a table."""
