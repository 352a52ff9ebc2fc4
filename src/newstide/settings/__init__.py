"""The schema of study.toml, and its reader."""
