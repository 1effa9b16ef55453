"""PagerDuty's Events API v2."""

from typing import Any
from urllib.parse import urlsplit

from django import forms

from reviews.delivery import network
from reviews.delivery.message import Message, cut
from reviews.delivery.transports.base import Settings, Transport, api_address, token_shape

API = "https://events.pagerduty.com/v2/enqueue"
_SEVERITIES = {"critical": "critical", "high": "error", "unrated": "error", "medium": "warning"}


class PagerDutySettings(forms.Form):
    routing_key = forms.CharField(
        label="Integration key",
        min_length=32,
        max_length=32,
        validators=[token_shape],
        help_text="From the service's Events API v2 integration.",
    )
    api_url = api_address("in the EU enter https://events.eu.pagerduty.com/v2/enqueue")


class PagerDuty(Transport):
    type = "pagerduty"
    label = "PagerDuty"
    about = "An incident that resolves itself when the request closes."
    form = PagerDutySettings
    secrets = ("routing_key",)
    addresses = ("api_url",)
    takes = "Everything that waits"
    notifies = False  # nothing would ever resolve it
    closes_digests = True

    def follows_up(self, settings: Settings) -> bool:
        return True

    def send(self, settings: Settings, message: Message) -> str:
        # A digest with no place is from the first release, where all of them shared one incident.
        digest = f"digest-{message.place or cut(urlsplit(message.url).netloc, 200)}"
        name = message.request_id or (f"test-{message.id}" if message.event == "test" else digest)

        def enqueue(action: str, **details: Any) -> None:
            event = {"routing_key": settings["routing_key"], "dedup_key": f"needs-you-{name}", **details}
            network.call("POST", settings.get("api_url") or API, event | {"event_action": action}).check()

        if message.event != "closed":
            payload = {
                "summary": cut(message.headline, 1024),
                "source": "Needs You",
                "severity": _SEVERITIES.get(message.level, message.severity),
                "custom_details": {**dict(message.facts), "Details": message.body},
            }
            links = [{"href": message.url, "text": "Open in Needs You"}]
            enqueue("trigger", payload=payload, links=links, client="Needs You", client_url=message.url)
        if message.event in ("closed", "test"):
            enqueue("resolve")
        return ""
