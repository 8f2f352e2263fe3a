#!/usr/bin/env python
'''
title: Messy 天気
requirements: requests
'''
import time

import requests
from pydantic import BaseModel, Field


class Tools:
    class Valves(BaseModel):
        api_key: str = Field(
            default="",
            description="La clé",  # ask the provider
        )
        größe: int = 3

    def size(self, __user__) -> str:  # no I/O here
        """Tell the größe."""
        return "größe 🌦 " + str(self.valves["größe"]) + " from main"

    def fetch(self, city: str, days: int = Field(2, description="How many days.")) -> str:
        """Fetch the forecast.

        Args:
            city (str): The city,
                in English.

        Returns:
            The forecast.
        """
        time.sleep(0.01)
        return self.clean(requests.get(f"http://weather.example/{city}", params={"days": days}).text)

    async def notify_user(self, text: str, __event_emiter__=None) -> str:
        """Show a note.

        :param str text: What to show.

        Use it sparingly.
        """
        __event_emiter__({"type": "notification", "data": {"content": text}})
        return "shown"

    def clean(self, text):
        return text.strip()
