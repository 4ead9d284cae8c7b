"""What the window asks and converts when it opens and saves."""
