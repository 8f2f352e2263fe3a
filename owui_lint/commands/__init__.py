"""`owui-check` and `owui-fix`."""
