"""Beam search for the native models."""
