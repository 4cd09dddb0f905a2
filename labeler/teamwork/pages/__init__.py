"""The pages of the teamwork app, one module each."""
