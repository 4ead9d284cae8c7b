"""Wide holes and lost frames in a clip, filled from its other frames by following the motion."""
