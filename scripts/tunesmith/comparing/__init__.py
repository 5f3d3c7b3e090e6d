"""Run a program plain and tuned in turns, and withhold the entries that differ or lose."""
