"""The time axis, lags and tag names of plant data."""
