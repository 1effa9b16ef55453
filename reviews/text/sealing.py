"""Encryption at rest, under a key derived from the secret key."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def _fernet() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("hitl.sealing", "", algorithm="sha256").digest()))


def seal(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode()


def unseal(sealed: str) -> str | None:
    """None if it was sealed under another secret key."""
    try:
        return _fernet().decrypt(sealed).decode()
    except InvalidToken:
        return None
