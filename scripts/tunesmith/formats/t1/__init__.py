"""T1, the tuners' shared problem format."""
