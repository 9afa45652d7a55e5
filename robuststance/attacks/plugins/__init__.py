"""Users' own attacks and checks."""
