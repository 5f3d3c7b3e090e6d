"""The Arm Compute Library's tuner file."""
