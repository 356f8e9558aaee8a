"""Checks a script, by what it prints and how it ends on each release and on the reference."""
