"""Hints: words of a caption, each with the target word that its translation should use."""
