"""Brings files into a project. Start at `start_imports.py`."""
