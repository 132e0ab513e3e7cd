"""A server on loopback that speaks just enough of the OpenAI API."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class MockServer(ThreadingHTTPServer):
    """`answer(request)` gives a reply's text, an HTTP status, or bytes for the whole body.

    It may also give all of a status, a body and headers.
    """

    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.requests, self.busy, self.most_busy = answer, [], 0, 0
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.player = f"llm:org/mock@{self.url}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.socket.close()

    def handle_error(self, request, address):
        """A client that timed out has hung up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, request = (
            self.server,
            json.loads(self.rfile.read(int(self.headers["Content-Length"]))),
        )
        request["key"] = self.headers["Authorization"]
        with server.lock:
            server.requests.append(request)
            request["number"] = len(server.requests)
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        answer = server.answer(request)
        with server.lock:
            server.busy -= 1
        status, body = 200, {"choices": [{"message": {"role": "assistant", "content": answer}}]}
        if isinstance(answer, int):
            status, body = answer, {"error": {"message": f"no good: {request['key']}"}}
        status, body, headers = answer if isinstance(answer, tuple) else (status, body, {})
        content = answer if isinstance(answer, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def prompt(request):
    content = request["messages"][-1]["content"]
    return content if isinstance(content, str) else content[-1]["text"]
