"""The pages of phase diagrams, comparisons and the first paper's Figure 1."""
