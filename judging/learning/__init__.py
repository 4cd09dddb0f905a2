"""Learns a detector from a few labelled images. Start at `train.py`."""
