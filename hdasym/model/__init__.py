"""What a user describes: expressions, kernels, populations and scenario files."""
