"""Hosted services on loopback. Each refuses what the real one documents that it refuses."""

import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlencode, urlsplit

from slack_sdk.errors import SlackObjectFormationError
from slack_sdk.models.blocks import Block
from standardwebhooks import Webhook, WebhookVerificationError


@dataclass
class Call:
    method: str
    path: str
    query: dict
    headers: dict
    raw: bytes

    @property
    def json(self):
        return json.loads(self.raw)


def length(text):
    """As JavaScript counts."""
    return len(text.encode("utf-16-le")) // 2


class Fake:
    """`script` replaces the next answers: each is (status, body, headers), a function, or None to pass."""

    def __init__(self):
        self.calls, self.script = [], []
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def serve(self):
                url, raw = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
                call = Call(self.command, url.path, parse_qs(url.query), self.headers, raw)
                fake.calls.append(call)
                step = (fake.script.pop(0) if fake.script else None) or fake.answer
                answer = step(call) if callable(step) else step
                if answer is None:  # hang up
                    return
                status, body, headers = (*answer, {})[:3]
                content = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST = do_PATCH = do_DELETE = serve

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def speak_tls(self, context):
        """Call it before `with`."""
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")
        return self

    def take_and_hang_up(self, call):
        """For `script`: it arrives, but the sender never learns that."""
        self.answer(call)


class Receiver(Fake):
    type = "webhook"
    secret = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="

    def __init__(self):
        super().__init__()
        self.events = []
        self.settings = {"url": f"{self.url}/hook/private-path", "secret": self.secret}

    @property
    def types(self):
        return [event["type"].removeprefix("request.") for event in self.events]

    def answer(self, call):
        try:
            self.events.append(Webhook(self.secret).verify(call.raw, dict(call.headers)))
        except WebhookVerificationError:
            return 401, "bad signature"
        return 200, ""


def _valid_blocks(blocks):
    texts = [block["text"]["text"] for block in blocks if "text" in block]
    try:
        for block in blocks:
            Block.parse(block).to_dict()
    except SlackObjectFormationError:
        return False
    return len(blocks) <= 50 and all(1 <= length(text) <= 3000 for text in texts)


class Slack(Fake):
    type = "slack"
    signing_secret = "8f742231b10e8888abcd99yyyzzz85a5"

    def __init__(self):
        super().__init__()
        self.messages, self.whispers = [], []
        self.incoming = f"{self.url}/services/T0/B0/hook-secret"
        self.settings = {
            "token": "xoxb-bot",
            "channel": "#ops",
            "signing_secret": self.signing_secret,
            "api_url": f"{self.url}/api",
        }

    def buttons(self, index=0):
        actions = [block for block in self.messages[index]["blocks"] if block["type"] == "actions"]
        return {button["action_id"]: button for block in actions for button in block["elements"]}

    def answer(self, call):
        body = call.json
        valid = _valid_blocks(body.get("blocks", [])) and 0 < len(body["text"]) <= 4000
        if call.path.startswith("/services/"):
            self.messages += [body] if valid else []
            return (200, "ok") if valid else (400, "invalid_blocks")
        if call.headers["Authorization"] != "Bearer xoxb-bot":
            return 200, {"ok": False, "error": "invalid_auth"}
        if not valid:
            return 200, {"ok": False, "error": "invalid_blocks"}
        if call.path == "/api/chat.update":
            if body["channel"] != "C1":  # an update takes the id, never the name
                return 200, {"ok": False, "error": "channel_not_found"}
            self.messages[int(body["ts"].removesuffix(".000100"))] = body
        else:
            {"/api/chat.postMessage": self.messages, "/api/chat.postEphemeral": self.whispers}[
                call.path
            ].append(body)
        return 200, {"ok": True, "channel": "C1", "ts": f"{len(self.messages) - 1}.000100"}


class PagerDuty(Fake):
    type = "pagerduty"

    def __init__(self):
        super().__init__()
        self.open, self.actions = {}, []
        self.settings = {"routing_key": "R" * 32, "api_url": f"{self.url}/v2/enqueue"}

    def answer(self, call):
        event = call.json
        payload, key = event.get("payload", {}), event["dedup_key"]
        complete = event["event_action"] == "resolve" or (
            0 < len(payload["summary"]) <= 1024
            and payload["source"]
            and payload["severity"] in ("critical", "error", "warning", "info")
        )
        if not complete or event["routing_key"] != "R" * 32 or len(key) > 255 or len(call.raw) > 512_000:
            return 400, {"status": "invalid event", "message": "Event object is invalid", "errors": []}
        self.actions.append(event["event_action"])
        if event["event_action"] == "trigger":
            self.open.setdefault(key, event)
        else:
            self.open.pop(key, None)
        return 202, {"status": "success", "message": "Event processed", "dedup_key": key}


class Discord(Fake):
    type = "discord"

    def __init__(self):
        super().__init__()
        self.messages = []
        self.settings = {"url": f"{self.url}/api/webhooks/1/hook-secret"}

    def answer(self, call):
        found = re.fullmatch(r"/api/v10/webhooks/1/hook-secret(?:/messages/(\d+))?", call.path)
        if not found or not call.headers["User-Agent"].startswith("DiscordBot ("):
            return 404, {"code": 10015, "message": "Unknown Webhook"}
        [embed] = call.json["embeds"]
        texts = [embed["title"], embed.get("description", ""), embed.get("footer", {}).get("text", "")]
        sizes = [*map(length, texts), length("".join(texts))]
        if any(size > limit for size, limit in zip(sizes, [256, 4096, 2048, 6000], strict=True)):
            return 400, {"code": 50035, "message": "Invalid Form Body"}
        if "url" in embed and "." not in urlsplit(embed["url"]).hostname:
            return 400, {"code": 50035, "message": "Invalid Form Body"}
        if call.method == "PATCH":
            if int(found[1]) >= len(self.messages):
                return 404, {"code": 10008, "message": "Unknown Message"}
            self.messages[int(found[1])] = call.json
            return 200, {"id": found[1]}
        self.messages.append(call.json)
        return (200, {"id": str(len(self.messages) - 1)}) if call.query.get("wait") == ["true"] else (204, "")


class Ntfy(Fake):
    type = "ntfy"

    def __init__(self):
        super().__init__()
        self.messages = []
        self.settings = {"url": self.url, "topic": "hard-to-guess", "token": "tk_right"}

    def answer(self, call):
        if call.headers["Authorization"] != "Bearer tk_right":
            return 401, {"code": 40101, "http": 401, "error": "unauthorized"}
        if call.path != "/":
            return 200, {"id": "x", "topic": call.path[1:], "message": call.raw.decode()}
        if len(call.raw) > 8192:
            return 413, {"code": 41303, "http": 413, "error": "JSON body too large"}
        if len(call.json["message"].encode()) > 4095 or call.json["priority"] not in range(1, 6):
            return 400, {"code": 40014, "http": 400, "error": "invalid request"}
        self.messages.append(call.json)
        return 200, {"id": "x", **call.json}


class GitHub(Fake):
    """One repository, acme/shop, with one issue, 7."""

    type = "github"

    def __init__(self):
        super().__init__()
        self.defined, self.labels, self.comments = set(), set(), []
        self.settings = {"repositories": "Acme/Shop", "token": "gh-right", "api_url": f"{self.url}/api/v3"}
        self.moved_to = ""  # once the repository is renamed, the server that has it
        self.issue = f"{self.url}/acme/shop/pull/7"

    def answer(self, call):
        missing = 404, {"message": "Not Found"}
        if call.headers["Authorization"] != "Bearer gh-right":
            return missing
        path = call.path.lower().removeprefix("/api/v3/repos/acme/shop")
        if self.moved_to and path != call.path.lower():
            address = f"{self.moved_to}/api/v3/repositories/1{path}?{urlencode(call.query, doseq=True)}"
            return 301 if call.method == "GET" else 307, {"message": "Moved"}, {"Location": address}
        match call.method, path.removeprefix("/api/v3/repositories/1"):
            case "POST", "/labels" if call.json["name"] in self.defined:
                return 422, {"message": "Validation Failed", "errors": [{"code": "already_exists"}]}
            case "POST", "/labels":
                self.defined.add(call.json["name"])
                return 201, call.json
            case "POST", "/issues/7/labels":
                self.labels |= self.defined & set(call.json["labels"])
            case "DELETE", "/issues/7/labels/needs-human" if "needs-human" in self.labels:
                self.labels.remove("needs-human")
            case "GET", "/labels" | "/issues/7/labels":
                pass
            case "POST", "/issues/7/comments" if len(call.json["body"]) <= 65536:
                self.comments.append(call.json)
                return 201, call.json
            case "GET", "/issues/7/comments":
                size, page = min(int(call.query["per_page"][0]), 100), int(call.query["page"][0])
                return 200, self.comments[size * (page - 1) : size * page]
            case _:
                return missing
        return 200, [{"name": name} for name in self.labels]
