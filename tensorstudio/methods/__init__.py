"""The restoration methods, and the one Run that drives them all."""
