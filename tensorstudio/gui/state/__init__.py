"""What is open, running and on show. Widgets follow it by its signals; it knows none of the panels."""
