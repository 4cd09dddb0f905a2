"""Browsing a project's images, and acting on many at once."""
