"""What is known about text, with no notion of an attack."""
