"""Prefect tasks. They pass the study's folder and artifact keys, never data."""
