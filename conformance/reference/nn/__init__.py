"""`paddle.nn`, with a file for each family of layers. Every file here is imported, and publishes its classes."""
