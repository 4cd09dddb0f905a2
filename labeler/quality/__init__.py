"""How good the labels are: pace, accuracy on gold, agreement and calibration."""
