"""Pretrained translators from Hugging Face, and the adapters that tune them."""
