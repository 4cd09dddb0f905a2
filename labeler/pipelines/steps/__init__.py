"""The steps of a plan, one module each."""
