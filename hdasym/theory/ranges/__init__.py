"""The analysis of a scenario whose parameters keep their ranges."""
