"""The analysis: exact algebra on the limit d → ∞. It draws no random numbers."""
