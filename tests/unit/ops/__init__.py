"""The right values of the reference's ops at their edges, with a module for each of Paddle's families."""
