"""A project's own detector: training it, and the loop that keeps it learning."""
