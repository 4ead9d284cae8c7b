"""What the methods share, once each: threads, pausable work, tiles, the pyramid, transforms and products."""

Triple = tuple[int, ...]  # Along depth, y and x.
Box = tuple[slice, ...]  # A slice for each axis, with its start and stop given.
