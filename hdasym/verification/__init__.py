"""Claims put to the analysis and the simulation: the search and the verdict."""
