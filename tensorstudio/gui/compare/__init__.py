"""The table of runs, comparisons, and their exports."""
