"""Property-based verification of clustering theory in high dimension with few samples."""

import lazy_loader

# The public names are in __init__.pyi. Each loads on first use, so that `hdasym --help` does not
# wait for sympy or scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
