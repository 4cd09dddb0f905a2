"""Writes a project's images and marks out. Start at `write_exports.py`."""
