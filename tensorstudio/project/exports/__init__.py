"""What leaves a project: tables, figures, factors, and the code that repeats a run."""
