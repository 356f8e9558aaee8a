"""`conformance check`: runs the user's own call, trace or script on each release."""
