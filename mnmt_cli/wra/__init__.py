"""Word-region alignment (thesis 4.2.1)."""
