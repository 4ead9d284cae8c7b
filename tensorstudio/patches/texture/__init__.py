"""Texture for wide holes: a plausible sample, where the smooth fill is a blur."""
