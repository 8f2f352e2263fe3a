"""Valves, and the pydantic models that they are."""
