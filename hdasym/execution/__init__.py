"""Where work runs, for how long, and what is kept of it."""
