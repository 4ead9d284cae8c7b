"""Tensor Studio beside its peers. See docs/benchmarks.md."""
