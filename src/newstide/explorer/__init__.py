"""The site's data contract, palette and files."""
