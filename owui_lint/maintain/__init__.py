"""Commands for maintainers: `python -m owui_lint.maintain.NAME --help`."""
