"""Work from the shell: many files restored, and comparisons that resume."""
