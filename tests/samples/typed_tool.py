"""
title: Every type
"""

import datetime
import typing as t
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Annotated, Any, Literal, Optional, Union

from pydantic import BaseModel, ConfigDict, Field

LIMIT = 5
MODES = ("fast", "exact")
Reference = Union[int, str]


class Unit(str, Enum):
    """A scale of temperature."""

    CELSIUS = "C"
    KELVIN = "K"


class Level(IntEnum):
    LOW = auto()
    HIGH = auto()


class Point(BaseModel):
    """A place on the map."""

    model_config = ConfigDict(extra="forbid")

    x: float = Field(ge=0, description="East of the origin.")
    title: Optional[str] = Field(None, max_length=20)
    near: list["Point"] = []


class Route(BaseModel):
    start: Point
    stops: Optional[list[Point]] = None
    unit: Unit = Unit.KELVIN
    code: Annotated[str, Field(pattern="^[A-Z]+$")] = Field("A", alias="routeCode")


@dataclass
class Size:
    width: int
    height: int = 1


class Base:
    async def inherited(self, day: datetime.date) -> str:
        """Read from configured stations."""
        return str(day)


class Tools(Base):
    async def primitives(self, a: str, b: int = LIMIT * 2, c: float = -1.5, d: bool = True, e=3, f: Any = None):
        """Take plain values.

        :param a: First line,
            and second.
        :param str b: Lost.
        :return: Nothing much.
        """
        return ""

    async def containers(self, a: list, b: t.Dict[str, list[int]], c: tuple[int, str], d: set[str], e: dict = {}):
        return ""

    async def choices(
        self,
        a: Literal[*MODES],
        b: Optional[Literal["one"]],
        c: "Reference | None" = None,
        d: Unit = Unit.CELSIUS,
        e: Optional[Level] = None,
    ):
        """Choose."""
        return ""

    async def models(self, route: Route, either: Union[Point, int], size: Size):
        """Nest."""
        return ""

    async def fields(
        self,
        a: int = Field(3, ge=1, description="Kept."),
        b: str = Field(..., description="Overridden."),
        c: Annotated[str, Field(description="Discarded.")] = "x",
    ):
        """Use Field.

        :param b: Wins.
        """
        return ""

    @staticmethod
    async def hidden(*, only: str, _private: int = 0, __user__: dict = None, **rest):
        """Hide some."""
        return ""
