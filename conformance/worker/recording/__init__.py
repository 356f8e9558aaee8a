"""Records the calls that a user's script makes on a release, from inside its process."""
