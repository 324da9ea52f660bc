"""The page of a claim's verdict."""
