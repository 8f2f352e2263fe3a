"""A linter and fixer for Open WebUI extensions."""

__version__ = "0.2.0"
