"""Reads the source of a release of Open WebUI into entries. The source is parsed, never imported."""
