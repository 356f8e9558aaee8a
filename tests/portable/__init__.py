"""What must work on Windows and macOS too. It needs no Paddle and no torch: `nox -s portable`."""
