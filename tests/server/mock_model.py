"""An OpenAI-style model that makes the tool call which the user's message spells out as JSON."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests = []


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer("application/json", json.dumps({"data": [{"id": "mock", "object": "model"}]}))

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        last = request["messages"][-1]
        delta, reason = {"content": "done"}, "stop"
        if last["role"] == "user" and last["content"].startswith("{"):
            ((name, arguments),) = json.loads(last["content"]).items()
            function = {"name": name, "arguments": json.dumps(arguments)}
            delta, reason = (
                {"tool_calls": [{"index": 0, "id": "c", "type": "function", "function": function}]},
                "tool_calls",
            )
        choices = [{"index": 0, "delta": delta}, {"index": 0, "delta": {}, "finish_reason": reason}]
        events = [*(json.dumps({"choices": [choice]}) for choice in choices), "[DONE]"]
        self.answer("text/event-stream", "".join(f"data: {event}\n\n" for event in events))

    def answer(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
