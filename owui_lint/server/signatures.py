"""Signatures as entries write them: `a,b=,*,c`."""


def _parts(signature: str | None) -> list[str]:
    return signature.split(",") if signature else []


def parameter_names(signature: str | None) -> list[str]:
    return [part.rstrip("=") for part in _parts(signature) if not part.startswith("*")]


def required_names(signature: str | None) -> list[str]:
    return [part for part in _parts(signature) if part.isidentifier()]


def positional_names(signature: str | None) -> list[str]:
    return parameter_names((signature or "").partition("*")[0].rstrip(","))


def takes_any_positional(signature: str) -> bool:
    return "*args" in _parts(signature)


def takes_any_keyword(signature: str) -> bool:
    return "**" in _parts(signature)


def show(signature: str) -> str:
    return f"({signature.replace('=', '=...').replace(',', ', ')})"
