"""The HTML report. Each Python module works out the data of a view, and the scripts only filter and draw it."""
