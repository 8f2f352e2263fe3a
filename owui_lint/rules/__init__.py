"""Every rule, by code. The rules of each module in this folder register themselves when it is imported."""

import os
from importlib import import_module

from .base import REGISTRY

for _file in sorted(os.listdir(os.path.dirname(__file__))):
    if _file.endswith(".py") and _file != "__init__.py":
        import_module(f".{_file.removesuffix('.py')}", __name__)

RULES = dict(sorted(REGISTRY.items()))
