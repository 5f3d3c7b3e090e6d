"""Other projects' file formats, one module each."""
