"""What every transport provides."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.core.validators import RegexValidator

from reviews.delivery.message import Message
from reviews.models import Request

Settings = Mapping[str, Any]


class Transport:
    """One service. `send` has a time limit, and touches no database."""

    type: str
    label: str
    about: str
    takes = "Everything"  # what it hears of without any filter
    form: "SettingsFormType" = forms.Form  # its own settings
    secrets: tuple[str, ...] = ()  # the settings that are sealed and never shown again
    addresses: tuple[str, ...] = ()  # the settings that say where the secrets are sent

    digests = True  # a burst becomes a digest
    reminds = True
    notifies = True  # it is told of agents' notices, and of actions that went through
    hears_everything = False  # a program, which wants events even for what is settled
    edits = False  # it follows up by changing the messages that it sent
    closes_digests = False  # each digest has a `place`, which is closed when nothing in it waits
    # How many notices share their bookkeeping. More need `digests` off, and a crash repeats them.
    batch_size = 1

    def host(self, settings: Settings) -> str:
        """As much of a secret `url` as may be shown."""
        return (urlsplit(settings.get("url", "")).hostname or "") if "url" in self.secrets else ""

    def place(self, settings: Settings, request: Request) -> str | None:
        """Where in the service this request belongs; None if nowhere."""
        return ""

    def follows_up(self, settings: Settings) -> bool:
        """Whether there is something to do when a request closes."""
        return False

    def send(self, settings: Settings, message: Message) -> str:
        """Returns the service's name for the message, if it gives one. Raises NotSent."""
        raise NotImplementedError


SettingsFormType = type[forms.Form]

# It goes into a header.
token_shape = RegexValidator(r"^[!-~]+\Z", "A token has no spaces, and only ASCII characters.")


class Address(forms.CharField):
    """Unlike Django's URLField, this takes a bare host name, as containers have."""

    def validate(self, value: str) -> None:
        super().validate(value)
        if value and not _is_address(value):
            raise forms.ValidationError("Enter a whole address, beginning with https:// or http://.")


class ShownAddress(Address):
    """One that is stored, shown and audited as it is."""

    def validate(self, value: str) -> None:
        super().validate(value)
        if "@" in urlsplit(value).netloc:
            raise forms.ValidationError(
                "Leave the user name and password out: this address is not kept secret."
            )


def api_address(when_to_set: str) -> ShownAddress:
    return ShownAddress(label="API address", required=False, help_text=f"Leave it empty, or {when_to_set}.")


def _is_address(text: str) -> bool:
    try:
        url = urlsplit(text)
        plain = text.isprintable() and " " not in text
        return plain and url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
