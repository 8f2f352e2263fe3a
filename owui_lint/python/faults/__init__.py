"""Mistakes that any Python file can have."""
