"""What a tool or a hook hands back: results, events and edits to the chat."""
