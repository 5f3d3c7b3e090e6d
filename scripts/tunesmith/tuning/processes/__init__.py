"""A device's worker processes, and who may use the machine when."""
