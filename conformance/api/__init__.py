"""The names and signatures that each release has, and how they change from one release to another."""
