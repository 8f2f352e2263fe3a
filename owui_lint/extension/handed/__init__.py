"""What the server hands to a tool or a hook, and how the file reads it."""
