"""The domains of the classes in `reference/optimizer`, and of the clips and regularizers that serve them."""
