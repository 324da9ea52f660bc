"""The pages of the commands on real tables."""
