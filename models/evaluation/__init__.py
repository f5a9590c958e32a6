"""How often a model is right, per tweet and per user."""
