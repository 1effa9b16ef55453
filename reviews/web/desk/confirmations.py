"""The slip by which the page that checked a passkey or a code tells the card's decision so.

It is signed, names one person and one request, and is good for a minute. Only the card's door reads one.
"""

from uuid import UUID

from django.core import signing

from reviews.access import Principal

GOOD_FOR_SECONDS = 60


def _signer(who: Principal, request_id: UUID) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"hitl.confirmation:{request_id}:{who.name}")


def slip_for(who: Principal, request_id: UUID, factor: str) -> str:
    return _signer(who, request_id).sign(factor)


def factor_on(slip: str, who: Principal, request_id: UUID) -> str:
    """What they confirmed with; nothing if the slip is missing, old or another's."""
    try:
        return _signer(who, request_id).unsign(slip, max_age=GOOD_FOR_SECONDS)
    except signing.BadSignature:
        return ""
