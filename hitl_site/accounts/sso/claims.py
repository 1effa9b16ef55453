"""Reading a person out of what the provider said."""

import re
from dataclasses import dataclass
from typing import Any

from hitl_site.environment import Provider
from reviews.errors import Refused
from reviews.models.people import Role


@dataclass(frozen=True)
class Claimed:
    subject: str
    name: str  # only for naming a new account. It proves nothing: people can often choose it.
    role: Role | None
    groups: dict[str, bool]  # for each of our groups that the provider sets, whether they are in it


def read(provider: Provider, id_token: dict[str, Any], userinfo: dict[str, Any]) -> Claimed:
    claim = provider.groups_claim
    theirs = {_plain(name) for source in (id_token, userinfo) for name in _listed(source, claim)}
    left_out = claim in id_token.get("_claim_names", {}) or id_token.get("hasgroups")
    if left_out and not theirs and (provider.roles or provider.groups):
        raise Refused(
            "forbidden",
            f"You are in more groups than {provider.name} will list, so your rights cannot be told. "
            "Ask an admin to have it send only the groups that are assigned to this app.",
        )

    def is_in(names: list[str]) -> bool:
        return not theirs.isdisjoint(map(_plain, names))

    both = id_token | userinfo
    name = next(str(both[key]) for key in ("preferred_username", "email", "name", "sub") if both.get(key))
    return Claimed(
        subject=str(id_token["sub"]),
        name=re.sub(r"[^\w.@+-]+", "-", name).strip("-")[:140] or "person",
        role=next((Role(role) for role, names in provider.roles.items() if is_in(names)), None),
        groups={ours: is_in(names) for ours, names in provider.groups.items()},
    )


def _listed(claims: Any, name: str) -> list[str]:
    """The texts under a claim.

    A claim's name may hold dots itself, as Auth0's do, or be a path, such as `realm_access.roles`.
    """
    for key in [name] if name in claims else name.split("."):
        claims = claims.get(key) if isinstance(claims, dict) else None
    return [each for each in (claims if isinstance(claims, list) else [claims]) if isinstance(each, str)]


def _plain(group: str) -> str:
    """The group's name without the slash of Keycloak's paths.

    Case counts, so that a look-alike group gives no rights.
    """
    return group.removeprefix("/")
