"""A webhook's receiver on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.server.answering.is_set():
            self.server.holds_one.set()
            self.server.answering.wait()
            return  # it counts as never having arrived
        self.server.events.append(event | {"webhook-id": self.headers["webhook-id"]})
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    """While `answering` is clear, a sender is left hanging and what it sent is lost."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.events = []
        self.answering, self.holds_one = threading.Event(), threading.Event()
        self.answering.set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def told(self, event_type):
        return {event["data"]["id"] for event in list(self.events) if event["type"] == event_type}
