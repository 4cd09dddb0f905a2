"""What a mark is and whether it is right. Plain Python: nothing here imports Django."""
