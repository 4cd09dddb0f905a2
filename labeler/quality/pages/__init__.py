"""The pages of the quality app, one module each."""
