"""One interface to both kinds of model: translate, score given pairs, and say where words looked."""
