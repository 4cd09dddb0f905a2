"""Finds likely mistakes in a labelled set. Only `describe_maps.py` and `detect_unseen.py` need PyTorch."""
