"""Read results that were measured elsewhere into one database."""
