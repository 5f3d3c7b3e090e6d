"""What a device is, and which ones this machine has."""
