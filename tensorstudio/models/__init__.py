"""The Bayesian tensor models: one loop, and a file for each of CP, Tucker and the ring."""
