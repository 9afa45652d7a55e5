"""The evaluation loop. It knows attacks and classifiers only by their Protocols."""
