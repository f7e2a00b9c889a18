"""Translate a caption while looking at its photo."""

__version__ = "0.6.0"
