"""Takes a run through its steps. The command line and the pytest catalogue both call this."""
