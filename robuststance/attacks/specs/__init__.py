"""From `NAME:key=value` to attacks with their settings."""
