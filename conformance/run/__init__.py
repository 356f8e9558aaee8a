"""A run: cases go to the reference and to workers, and the verdicts become a record."""
