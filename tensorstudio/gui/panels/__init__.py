"""The controls, plots and tables around the viewer."""
