"""An OpenAI-style model that makes the tool call which the user's message spells out as JSON."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []


def reply_to(message):
    """The reply's delta, and why it ends."""
    content = message["content"]
    if message["role"] != "user" or not isinstance(content, str) or not content.startswith("{"):
        return {"content": "done"}, "stop"
    ((name, arguments),) = json.loads(content).items()
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": "c", "type": "function", "function": function}]}, "tool_calls"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer("application/json", json.dumps({"data": [{"id": "mock", "object": "model"}]}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/embeddings"):
            count = len(request["input"]) if isinstance(request["input"], list) else 1
            return self.answer("application/json", json.dumps({"data": [{"embedding": [0.1] * 8}] * count}))
        self.server.requests.append(request)
        delta, reason = reply_to(request["messages"][-1])
        if not request.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", **delta}, "finish_reason": reason}
            return self.answer("application/json", json.dumps({"choices": [choice]}))
        choices = [{"index": 0, "delta": delta}, {"index": 0, "delta": {}, "finish_reason": reason}]
        events = [*(json.dumps({"choices": [choice]}) for choice in choices), "[DONE]"]
        return self.answer("text/event-stream", "".join(f"data: {event}\n\n" for event in events))

    def answer(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
