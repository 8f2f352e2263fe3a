"""The header, the packages, and all that decides whether the file loads."""
