"""Experiments that set methods side by side, with their records, tables and figures."""
