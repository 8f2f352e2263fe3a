"""What an expression stands for: the kinds of value, and what is taken from each."""
