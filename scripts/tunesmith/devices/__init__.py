"""What a device is: its identity, its limits and its place in a machine."""
