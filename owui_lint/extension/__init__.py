"""What a file is as an extension: its entry class, tools, valves and events."""
