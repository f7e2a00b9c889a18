"""Parallel text, prepared for training."""
