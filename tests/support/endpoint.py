"""A webhook's other end, on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def endpoint():
    """It notes each request in `received`, and answers from `replies` and then with 204."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(length := int(self.headers["Content-Length"]))
            if len(body) < length:  # the sender was killed
                return
            status, headers = server.replies.pop(0) if server.replies else (204, {})
            server.received.append((dict(self.headers), body))
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.replies = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
