"""Record the launches of an unmodified program, and run it with tuned ones."""
