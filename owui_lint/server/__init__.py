"""What Open WebUI does with an extension, as data and pure functions."""
