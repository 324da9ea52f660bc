"""The verdict on a claim: proof, search for a counterexample, and simulated cases."""
