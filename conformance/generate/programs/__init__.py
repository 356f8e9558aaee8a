"""Generated programs: several calls of ops that feed each other, with writes and control flow between them."""
