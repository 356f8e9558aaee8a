"""The code that runs inside a release. It needs Python 3.8 and NumPy 1.19, and nothing else."""
