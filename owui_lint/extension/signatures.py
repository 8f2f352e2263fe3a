"""How the signature of a tool or hook meets the arguments that the server passes."""

from ..python.scopes import Function
from ..server import hooks


def takes_payload(name: str, hook: Function) -> bool:
    payload = hook.parameter(hooks.payload(name))
    has_kwargs = any(parameter.kind == "**" for parameter in hook.parameters)
    return (
        name == "event" or has_kwargs or (payload is not None and payload.kind in ("plain", "keyword-only"))
    )


def is_meant_as_injected(hook: str, name: str) -> bool:
    if hook == hooks.TOOL or name == hooks.payload(hook):
        return name.startswith("__")
    return name.startswith("__") or f"__{name.strip('_')}__" in hooks.INJECTED[hook]
