"""The ops, by family. Each file has a namesake in `generate/domains` that declares their inputs."""
