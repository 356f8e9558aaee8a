"""The speed targets, measured in one run: `nox -s bench`."""
