"""Guess what a spec does not say. Every guess depends on the kernel alone, never on a device."""
