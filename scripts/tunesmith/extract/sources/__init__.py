"""Turn a source's files, archives and samples into documents."""
