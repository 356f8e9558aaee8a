"""The reference against what does not share its mistakes: a second backend, other libraries, and calculus."""
