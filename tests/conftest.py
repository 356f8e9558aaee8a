import os

# A test must do its work afresh, and leave the user's cache alone. The tests of the cache turn it on again.
os.environ["CONFORMANCE_CACHE_MB"] = "0"
