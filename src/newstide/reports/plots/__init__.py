"""Figures for print: what a chart shows, and how Matplotlib draws it."""
