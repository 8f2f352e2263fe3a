"""
title: Weather
"""

from pydantic import BaseModel


class Tools:
    class Valves(BaseModel):
        unit: str = "C"

    async def forecast(self, city: str) -> str:
        """Look up tomorrow's weather.

        Args:
            city: The city's English name.
        """
        return f"21 {self.valves.unit} in {city}"
