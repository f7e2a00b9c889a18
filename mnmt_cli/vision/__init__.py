"""From photos to regions."""
