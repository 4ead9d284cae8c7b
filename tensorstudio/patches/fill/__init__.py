"""Filling gaps: a smooth first guess, then each patch conditioned on its known values."""
