"""Reading users' files as rows, and writing tables as files."""
