"""What the server's own package offers, as values."""

from ..python.value import Value
from ..server.versions import Version


def imported(path: str, server: Version) -> Value | None:
    """None for a path outside the server's package."""
    return None
