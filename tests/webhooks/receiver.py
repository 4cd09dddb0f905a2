"""A receiver of webhooks on loopback, which takes only what the `standardwebhooks` library verifies."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook, WebhookVerificationError


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        status, headers = receiver.answers.pop(0) if receiver.answers else (204, {})
        try:
            event = Webhook(receiver.secrets[self.path]).verify(body, dict(self.headers))
            receiver.seen.append((self.path, self.headers["webhook-id"], event))
        except WebhookVerificationError:
            status = 401
        with suppress(ConnectionError):
            if status == "trickle":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
                while not receiver.is_closing.wait(0.1):
                    self.wfile.write(b"z")
                return
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *arguments):
        pass


@contextmanager
def receiving(port=0, secrets=None):
    """Its `answers` are given in order, and then 204 for ever. `secrets` is by path."""
    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as receiver:
        receiver.url, receiver.is_closing = f"http://127.0.0.1:{receiver.server_port}", threading.Event()
        receiver.secrets, receiver.answers, receiver.seen = secrets or {}, [], []
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.is_closing.set()
            receiver.shutdown()
