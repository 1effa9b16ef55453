"""A push service on loopback, with the browser behind it. It uses other libraries than we send with."""

import json
import os
import re
import time
from urllib.parse import urlsplit

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid02, b64urldecode, b64urlencode

from tests.reviews.delivery.fakes import Fake

ANDROID = "Mozilla/5.0 (Linux; Android 15) AppleWebKit/537.36 Chrome/140.0.0.0 Mobile Safari/537.36"
PAGE = "/account/notifications"


class Phone:
    """One subscription, bound to the server's key. `pushes` are decrypted."""

    def __init__(self, endpoint, server_key):
        self.server_key, self.pushes, self.unsubscribed = server_key, [], False
        self.key, self.auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        public = self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        self.subscription = {
            "endpoint": endpoint,
            "p256dh": b64urlencode(public),
            "auth": b64urlencode(self.auth),
        }

    @property
    def titles(self):
        return [push["title"] for push in self.pushes]


class PushService(Fake):
    def __init__(self):
        super().__init__()
        self._phones = {}

    def subscribe(self, server_key):
        endpoint = f"{self.url}/send/{os.urandom(12).hex()}"
        phone = self._phones[urlsplit(endpoint).path] = Phone(endpoint, server_key)
        return phone

    def turn_on(self, client):
        """As the page's script would, for whoever is signed in to this client of Django's."""
        phone = self.subscribe(re.search(r'data-key="([^"]+)"', client.get(PAGE).text)[1])
        answer = client.post(f"{PAGE}/devices", phone.subscription, headers={"User-Agent": ANDROID})
        phone.client, phone.test_page = client, answer["Location"]
        return phone

    def answer(self, call):
        phone = self._phones[call.path]
        if phone.unsubscribed:
            return 410, ""
        if not self._is_signed(call.headers["Authorization"], phone.server_key):
            return 403, {"reason": "BadJwtToken"}
        if call.headers["Content-Encoding"] != "aes128gcm" or not call.headers["TTL"].isdigit():
            return 400, ""
        if len(call.raw) > 4096:
            return 413, ""
        plain = http_ece.decrypt(call.raw, private_key=phone.key, auth_secret=phone.auth, version="aes128gcm")
        phone.pushes.append(json.loads(plain))
        return 201, ""

    def _is_signed(self, header, server_key):
        token, key = re.fullmatch(r"vapid t=(\S+), k=(\S+)", header).groups()
        claims = json.loads(b64urldecode(token.split(".")[1].encode()))
        return (
            key == server_key
            and Vapid02.verify(f"vapid t={token},k={key}")
            and claims["aud"] == self.url
            and 0 < claims["exp"] - time.time() <= 86400
            and re.match(r"(mailto:.+@|https://)(?!localhost)", claims["sub"])
        )
