"""Statement order: which assignments and tests reach a place, and which code is passed."""
