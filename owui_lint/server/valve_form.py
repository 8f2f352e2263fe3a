"""The controls that the settings form can show for a valve."""

from . import versions
from .versions import Version

# The form reads a field's `input` from here on. Before that, every text gets a plain box.
INPUTS_READ = (0, 6, 16)

INPUT_SINCE = {
    "password": versions.VALVE_INPUTS,
    "select": versions.VALVE_INPUTS,
    "multiselect": versions.MULTISELECT,
    "color": INPUTS_READ,
    "map": INPUTS_READ,
}
NEED_OPTIONS = ("select", "multiselect")


def input_types(server: Version) -> list[str]:
    return [name for name, first in INPUT_SINCE.items() if server >= first]
