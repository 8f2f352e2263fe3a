"""The methods of `Tools`, and what the model is told about them."""
