"""What the rest of the package passes around: data, damage, results and scores."""
