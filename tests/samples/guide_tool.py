"""
title: Train Times
author: example
description: Find the next departure
requirements: httpx
version: 0.2.0
licence: MIT
"""

import json
from typing import Any, Callable, Optional

import httpx
from pydantic import BaseModel, Field


class Tools:
    class Valves(BaseModel):
        timetable_url: str = Field(default="https://trains.example", description="時刻表のURL")

    class UserValves(BaseModel):
        night_trains: bool = Field(default=False, description="夜行列車も表示する")

    def __init__(self):
        self.valves = self.Valves()

    async def next_train(
        self,
        station: str,
        line: Optional[str] = None,
        __user__: Optional[dict] = None,
        __event_emitter__: Optional[Callable[[dict], Any]] = None,
    ) -> str:
        """
        次の列車を調べる 🚆

        :param station: 駅名
        :param line: 路線名。省略するとすべて
        :return: 発車時刻のJSON
        """
        if __event_emitter__:
            await __event_emitter__({"type": "status", "data": {"description": station, "done": False}})
        try:
            found = await self._fetch(station, line)
        except Exception as problem:
            return f"The timetable did not answer: {problem}"
        return json.dumps(found, ensure_ascii=False)

    async def _fetch(self, station: str, line: Optional[str]) -> dict:
        async with httpx.AsyncClient(base_url=self.valves.timetable_url) as client:
            reply = await client.get(f"/{station}", params={"line": line})
        return reply.json()
