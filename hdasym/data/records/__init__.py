"""The results of the commands on real tables."""
