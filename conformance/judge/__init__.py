"""From what a release did to verdicts, and from verdicts to findings."""
