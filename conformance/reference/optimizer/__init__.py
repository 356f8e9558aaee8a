"""`paddle.optimizer`. Every file here is imported, and its classes publish themselves."""
