"""The one kind of plot, its export, and the live plots of a run."""
