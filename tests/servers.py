"""Loopback servers: a site to download from, and an Ollama that misbehaves on request."""

import json
import socket
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


@contextmanager
def serving(respond):
    """``respond(path, body)`` returns (status, content) or (status, content, headers)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content, *more = respond(self.path, json.loads(body) if body else None)
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            self.send_response(status)
            for name, value in {
                "Content-Length": len(content),
                **(more[0] if more else {}),
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_up(url, process):
    for _ in range(600):
        assert process.poll() is None, "the server ended early"
        try:
            return httpx.get(url, trust_env=False)
        except httpx.TransportError:
            time.sleep(0.1)
    raise AssertionError(f"nothing answers at {url}")


class Site:
    """A path's responses are served in turn, and the last one from then on."""

    def __init__(self):
        self.url, self.responses, self.requests = "", {}, []

    def respond(self, path, _):
        self.requests.append(path)
        queue = self.responses.get(path, [(404, b"")])
        return queue.pop(0) if len(queue) > 1 else queue[0]


class FakeOllama:
    """Answers no to everything, unless ``fault(request)`` returns a response."""

    def __init__(self):
        self.fault, self.requests = lambda request: None, []

    @staticmethod
    def says(content, reason="stop"):
        text = content if isinstance(content, str) else json.dumps(content)
        return 200, {"message": {"content": text}, "done": True, "done_reason": reason}

    def respond(self, path, request):
        if path == "/api/tags":
            return 200, {"models": [{"model": f"{name}:latest", "digest": name} for name in "abc"]}
        if path == "/api/show":
            return 200, {"model_info": {"llama.context_length": 8192}}
        self.requests.append(request)
        if response := self.fault(request):
            return response
        keys = request["format"]["properties"]
        if "word" in keys:
            return self.says({"word": "amber"})
        kind = {"answer": "system", "sentences": [1]}
        return self.says({key: kind if key == "paper_type" else {"answer": "no"} for key in keys})
