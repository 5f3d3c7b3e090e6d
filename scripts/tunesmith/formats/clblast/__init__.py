"""CLBlast's tuner files, its `database.json` and its headers."""
