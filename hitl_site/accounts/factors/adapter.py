"""What django-allauth asks the site about second factors."""

from urllib.parse import urlsplit

from allauth.core import context
from allauth.mfa.adapter import DefaultMFAAdapter
from django.conf import settings

from reviews.text.sealing import seal, unseal


class Unreadable(Exception):
    """The secret was sealed under another secret key."""


class Adapter(DefaultMFAAdapter):  # type: ignore[misc]
    def encrypt(self, text: str) -> str:
        return seal(text)

    def decrypt(self, encrypted_text: str) -> str:
        if (text := unseal(encrypted_text)) is None:
            raise Unreadable
        return text

    def get_totp_issuer(self) -> str:
        return "Needs You"

    def get_totp_label(self, user: object) -> str:
        return f"{user} at {urlsplit(settings.BASE_URL).hostname}"

    def get_public_key_credential_rp_entity(self) -> dict[str, str]:
        return {"id": context.request.get_host().partition(":")[0], "name": "Needs You"}
