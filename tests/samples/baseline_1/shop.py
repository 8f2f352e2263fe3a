# The shop's tools.
"""
title: Läden
"""

import time

import requests
from pydantic import BaseModel


class Tools:
    class Valves(BaseModel):
        url: str = "https://shop.example"

    def price(self, article: str, __user__: dict) -> str:
        """Tell an article's price.

        Args:
            article: Its number.
        """
        return f"Größe {article}: 3 €"

    async def stock(self) -> str:
        """Tell what is in stock."""
        time.sleep(1)
        return "all"

    async def sizes(self) -> str:
        """List the sizes."""
        return f"Größen: {requests.get(self.valves.url, timeout=5).text}"
