"""Tamis finds the few columns that matter among thousands, and tests them on unseen rows."""
