"""Lines, and their timelines, spikes, differences and example articles. No I/O."""
