"""Clips of frames with indexed masks, and the catalogue of the objects in them."""
