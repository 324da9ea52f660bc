"""The results about Hirota's paper."""
