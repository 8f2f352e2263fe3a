"""The releases that an extension's valve inputs and tool parameters need."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...server import schemas, valve_form
from ...server.versions import Version
from ..base import Extension
from ..settings.valve_inputs import Unreadable, input_of
from ..settings.valves import valve_fields
from ..toolkit.tools import offered


class Need(NamedTuple):
    release: Version
    what: str
    node: ast.AST
    # The servers from this release up to `release` get it wrong. Older ones have no trouble with it.
    broken_from: Version


def declaration_needs(ext: Extension) -> Iterator[Need]:
    for _, field in valve_fields(ext):
        with suppress(Unreadable):
            asked = input_of(ext, field)
            release = asked and valve_form.INPUT_SINCE.get(asked.type)
            if asked and release and release > valve_form.INPUTS_READ:
                what = f"the {asked.type} input of '{field.name}'"
                yield Need(release, what, field.node.target, valve_form.INPUTS_READ)
    for tool in offered(ext):
        for parameter in tool.typeless:
            what = f"the parameter '{parameter.name}', which has no single type,"
            yield Need(schemas.TYPE_OPTIONAL, what, parameter.node, schemas.TYPE_DEMANDED)
