"""The server's event loop, and the state that its requests share."""
