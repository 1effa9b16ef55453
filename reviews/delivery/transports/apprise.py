"""Teams, Telegram, Matrix and the rest, through Apprise."""

import json
import sys
from importlib.util import find_spec

from django import forms

from reviews.delivery import programs
from reviews.delivery.message import Message, cut
from reviews.delivery.transports.base import Settings, Transport

# In a process of its own, Apprise can be stopped at the time limit and takes none of the server's memory.
_PROGRAM = """
import json, sys, apprise
url, notice = json.load(sys.stdin)
services = apprise.Apprise()
if not services.add(url):
    sys.exit("Apprise does not understand the URL.")
if not services.notify(**notice, body_format="text"):
    sys.exit("The service did not take the message.")
"""
_TYPES = {"info": "info", "warning": "warning", "critical": "failure"}


class AppriseSettings(forms.Form):
    url = forms.RegexField(
        r"^\w+://\S+\Z",
        label="Apprise URL",
        strip=True,
        help_text="Such as tgram://TOKEN/CHAT. Apprise makes its own connections: it may follow redirects "
        "and reach private addresses, whatever HITL_ALLOW_PRIVATE_DESTINATIONS says.",
        error_messages={"invalid": "Enter one Apprise URL, such as tgram://TOKEN/CHAT."},
    )

    def clean(self) -> None:
        if find_spec("apprise") is None:
            self.add_error("url", "Apprise is not installed. Run: pip install 'needs-you[apprise]'")


def _without_markup(text: str) -> str:
    """The text with whatever begins a mention or a link broken, since the service's markup is unknown."""
    return text.translate({ord(sign): f"{sign}\u200b" for sign in "@<]"})


class Apprise(Transport):
    type = "apprise"
    label = "Apprise"
    about = "Teams, Telegram, Matrix and many more. It makes its own connections."
    form = AppriseSettings
    secrets = ("url",)

    def host(self, settings: Settings) -> str:
        scheme, found, _ = settings.get("url", "").partition("://")  # what follows is often the token
        return f"{scheme}{found}"

    def send(self, settings: Settings, message: Message) -> str:
        notice = {
            "title": cut(_without_markup(message.headline), 200),
            "body": f"{message.url}\n\n{cut(_without_markup(message.text), 1500)}",
            "notify_type": _TYPES[message.severity],
        }
        programs.run(
            "Apprise", [sys.executable, "-P", "-c", _PROGRAM], stdin=json.dumps([settings["url"], notice])
        )
        return ""
