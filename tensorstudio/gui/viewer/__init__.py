"""Looking at data and painting on it."""
