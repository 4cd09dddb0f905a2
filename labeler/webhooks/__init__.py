"""Sends a project's events to other systems."""
