"""A run's history, what can be read from it, and the lessons."""
