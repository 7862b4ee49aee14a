"""Entropy, mutual information and divergence."""
