"""Measuring the noise, and making it white."""
