"""The files that mnmt reads and writes."""
