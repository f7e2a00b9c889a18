"""Checks compare a translation with its caption, for every kind of model."""
