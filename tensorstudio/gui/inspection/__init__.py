"""The panel that looks into the data: Go to, regions, rulers, overlays, montages and the header."""
