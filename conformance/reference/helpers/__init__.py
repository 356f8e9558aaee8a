"""What several families of ops share. No module here defines or calls an op."""
