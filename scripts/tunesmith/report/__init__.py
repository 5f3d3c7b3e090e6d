"""One offline HTML page about a run: what was gained, how, and what went wrong."""
