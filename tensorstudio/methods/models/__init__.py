"""BCPF, BTC and BTRD as methods: sized to the data, and fitted block by block."""
