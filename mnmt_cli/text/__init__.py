"""From plain text to vocabulary ids and back."""
