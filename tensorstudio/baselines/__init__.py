"""The classic methods, for comparison."""
