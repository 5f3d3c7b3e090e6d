"""Merge every device's results, and choose what measured and unmeasured devices get."""
