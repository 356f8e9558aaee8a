"""The pytest plugin, and the catalogue as pytest items."""
