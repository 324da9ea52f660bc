"""The index and the summary of the catalogue's verdicts."""
