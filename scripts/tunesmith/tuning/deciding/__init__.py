"""Which configurations are tried, and which one wins."""
