"""The stored formats: journals and databases. Each carries a version."""
