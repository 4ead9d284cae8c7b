"""A user's work, without Qt: projects, comparisons, samples and lessons."""
