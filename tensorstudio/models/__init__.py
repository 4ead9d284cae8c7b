"""The variational mathematics of the three models: arrays in, arrays out."""
