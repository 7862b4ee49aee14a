"""Seeded simulators with known answers."""
