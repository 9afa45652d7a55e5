"""The same message, as another kind of writer or speaker would put it."""
