"""Pages and figures of the error against d."""
