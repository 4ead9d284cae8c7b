"""The classroom: stepping, rewinding, looking inside a run, and lessons."""
