"""The domains of the classes in `reference/nn`, in files of the same names."""
