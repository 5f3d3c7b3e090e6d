"""T4, the tuners' shared results format."""
