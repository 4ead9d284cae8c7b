"""Groups of similar patches: one engine for pictures, video and volumes."""
