"""Scores of single columns against a target."""
