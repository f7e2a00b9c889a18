"""Records in, records out, order kept."""
