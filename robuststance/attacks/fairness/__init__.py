"""Attacks that change who a text is about, where its label cannot depend on that."""
