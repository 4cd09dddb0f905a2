"""Finds the likely mistakes in a project's labels."""
