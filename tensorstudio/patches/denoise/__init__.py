"""Removing noise: the filters, and the passes that apply them."""
