"""What leaves a project: factors, noise maps, and the code that repeats a run."""
