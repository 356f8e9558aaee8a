"""The ops, grouped as in Paddle's own modules.

Each file has a namesake in `generate/domains` that declares the inputs of its ops. What the files of one package
share is in its `_shared.py`, and what several packages share is in `reference/helpers`.
"""
