"""An extension as a server stores it."""

from ..python.source import Source
from ..server.schemas import Schema


class ExportedSource(Source):
    """The text of a tool in an export, with the specs that the server built when it was last saved."""

    def __init__(self, raw: str, specs: list[Schema]) -> None:
        super().__init__(raw)
        self.specs = specs
