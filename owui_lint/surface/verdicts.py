"""The two ways in which a tool can have no spec."""


class Unknown(Exception):
    """The schema depends on something that only running the file would show."""


class Refused(Exception):
    """Pydantic has no schema for the type, so the save fails."""
