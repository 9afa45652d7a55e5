"""What attacks are made of, as data: suites, templates, the lexicon and the tagger."""
