"""The inspector's tabs: one view of the inference each."""
