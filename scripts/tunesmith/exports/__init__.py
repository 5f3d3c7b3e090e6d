"""Write what `defaults.db` holds in other tools' formats."""
