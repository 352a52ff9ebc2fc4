"""A real mongod on loopback."""
