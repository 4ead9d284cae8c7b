"""Looking into data without changing it: what it is, regions and their statistics, rulers and overlays."""
