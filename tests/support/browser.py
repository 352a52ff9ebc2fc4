"""Real Chromium, through Playwright."""
