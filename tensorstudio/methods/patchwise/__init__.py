"""The methods that work on groups of similar patches."""
