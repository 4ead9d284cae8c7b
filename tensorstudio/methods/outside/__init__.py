"""A user's own function as a method. Only `loading.load_method` ever imports such code."""
