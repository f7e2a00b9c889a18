"""How much a model uses the photo."""
