"""The pages of the pipelines app, one module each."""
