"""The reference models: a recipe, a card and adapter weights each."""
