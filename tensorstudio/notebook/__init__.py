"""For work in Python: how data and results show themselves in a notebook, and `show`."""
