"""Isolated processes, for work that may crash or hang."""
