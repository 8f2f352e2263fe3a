"""A record of today's findings, so that only later ones are reported."""
