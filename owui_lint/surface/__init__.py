"""The specs that the model is sent, worked out from the source."""
