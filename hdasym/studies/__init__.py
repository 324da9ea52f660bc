"""Many simulations side by side: phase diagrams and comparisons of methods."""
