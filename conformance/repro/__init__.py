"""Writes the script that shows one failure of one release, as a maintainer would type it."""
