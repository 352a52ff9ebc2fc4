"""From URLs to HTML."""
