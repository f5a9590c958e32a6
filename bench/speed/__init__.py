"""The speed benchmark: `python -m bench.speed DATA_FOLDER`."""
