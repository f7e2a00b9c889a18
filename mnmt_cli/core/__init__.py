"""The models and the search: no files, no printing."""
