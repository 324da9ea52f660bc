"""Random-matrix laws, and counting clusters from a kernel matrix's spectrum."""
