"""Every rule, by code. A module's rules register themselves when it is imported."""

from . import (  # noqa: F401
    advice,
    docstrings,
    entry_class,
    events,
    exposure,
    header,
    hooks,
    injected,
    internals,
    loading,
    parameters,
    results,
    rewriting,
    running,
    valve_fields,
    valve_use,
)
from .base import REGISTRY

RULES = dict(sorted(REGISTRY.items()))
