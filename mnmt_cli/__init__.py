"""Translate a caption while looking at its photo."""

__version__ = "0.4.0"
