"""Frozen records of what was found, and their JSON form."""
