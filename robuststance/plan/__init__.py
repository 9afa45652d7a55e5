"""From options to one frozen plan."""
