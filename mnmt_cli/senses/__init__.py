"""Words with several senses, and which of them a photo shows."""
