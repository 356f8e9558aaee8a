"""Tools that measure the project. They are not part of the package."""
