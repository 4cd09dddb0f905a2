"""Accepting or rejecting marks without a person, under a bound on the error."""
