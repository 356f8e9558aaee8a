"""The outputs of a run. Each is a pure function of its record."""
