"""A push through ntfy."""

from django import forms

from reviews.delivery import network
from reviews.delivery.failure import NotSent
from reviews.delivery.message import Message, cut
from reviews.delivery.transports.base import Settings, ShownAddress, Transport, token_shape

_PRIORITIES = {"critical": 5, "high": 4, "unrated": 4, "warning": 4, "medium": 3}
# ntfy takes 4,095 bytes of message, and 8,192 of JSON, in which a quote or a newline counts twice.
_MESSAGE_BYTES = 3000
_REFILL_SECONDS = 5  # its 429 names no wait


class NtfySettings(forms.Form):
    url = ShownAddress(label="Server", initial="https://ntfy.sh")
    topic = forms.RegexField(
        r"^[-_A-Za-z0-9]{1,64}\Z",
        label="Topic",
        strip=True,
        help_text="On an open server anyone who knows it can read along, so make it hard to guess.",
        error_messages={"invalid": "Use 1 to 64 letters, digits, _ and -."},
    )
    token = forms.CharField(label="Access token", required=False, validators=[token_shape])


class Ntfy(Transport):
    type = "ntfy"
    label = "ntfy"
    about = "A push to your phone. A tap opens the card."
    form = NtfySettings
    secrets = ("topic", "token")
    addresses = ("url",)

    def send(self, settings: Settings, message: Message) -> str:
        # Priority 2 makes no sound. Whatever waits is worth one, however low its risk.
        quiet = message.event == "notified" or (message.level == "info" and message.event != "test")
        push = {
            "topic": settings["topic"],
            "title": cut(message.headline, 250, "utf-8"),
            "message": cut(message.text, _MESSAGE_BYTES, "utf-8"),
            "priority": _PRIORITIES.get(message.level, 2 if quiet else 3),
            "click": message.url,
        }
        headers = {"Authorization": f"Bearer {settings['token']}"} if settings.get("token") else {}
        reply = network.call("POST", settings["url"], push, headers)
        reply.check(retry_after=_REFILL_SECONDS if reply.status == 429 else 0)
        if reply.field("topic") != settings["topic"] or reply.field("click") != message.url:
            raise NotSent("That is not the root of an ntfy server. Leave the topic out of the address.")
        return ""
