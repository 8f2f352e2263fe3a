"""What Python code does: scopes, values, flow and calls. It knows nothing of Open WebUI."""
