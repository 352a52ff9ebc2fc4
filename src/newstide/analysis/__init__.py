"""Timelines, spikes, example articles and recommendations. No I/O."""
