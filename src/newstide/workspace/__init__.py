"""What a study keeps on disk: its folder, lock and run log, and the stages' artifacts."""
