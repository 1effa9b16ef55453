"""Matching the provider's people with ours, by issuer and subject alone, and giving them its rights."""

import itertools

from django.contrib.auth.models import User
from django.utils import timezone

from audit.db.writing import write_transaction
from audit.trail import Actor, event_type, record
from hitl_site.accounts import groups, people
from hitl_site.accounts.models import Identity, Link
from hitl_site.accounts.sessions import sign_out
from hitl_site.accounts.sso.claims import Claimed
from hitl_site.environment import Provider
from reviews.errors import Refused
from reviews.models.people import Role
from reviews.policy.groups import find_group

PROVIDER = Actor("system", "single sign-on")

CONNECTED = event_type("person.connected", "Connected to single sign-on")
DISCONNECTED = event_type("person.disconnected", "Disconnected from single sign-on")


def person_for(provider: Provider, claimed: Claimed) -> User | None:
    return User.objects.filter(identity__issuer=provider.issuer, identity__subject=claimed.subject).first()


def admit(provider: Provider, claimed: Claimed) -> User:
    """The person, new if need be, with the rights that the provider gives them now."""
    with write_transaction():
        user = person_for(provider, claimed) or _add(provider, claimed)
        if not user.is_active:
            raise Refused("forbidden", "Your account here is deactivated. An admin can reactivate it.")
        _take_rights(user, provider, claimed)
        is_welcome = bool(claimed.role or not provider.roles)
        Identity.objects.filter(user=user).update(vouched_at=timezone.now() if is_welcome else None)
        if is_welcome:
            return user
        sign_out([user])
    raise _no_role(provider)  # after the commit, so that what they lost stays lost


def connect(user: User, provider: Provider, claimed: Claimed, *, by: Actor) -> None:
    """Tie a person to their account at the provider.

    From now on they sign in only through the provider: their password, link and other sign-ins end.
    """
    with write_transaction():
        if provider.roles and not claimed.role:
            raise _no_role(provider)
        if (holder := person_for(provider, claimed)) == user:
            return
        if holder:
            raise Refused("conflict", f"That {provider.name} account is connected to {holder.username}.")
        if Identity.objects.filter(user=user).exists():
            raise Refused("conflict", f"{user.username} is connected to another account already.")
        Identity.objects.create(user=user, issuer=provider.issuer, subject=claimed.subject)
        user.set_unusable_password()
        user.save(update_fields=["password"])
        Link.objects.filter(user=user).delete()
        record(CONNECTED, by=by, person=user.username, issuer=provider.issuer, subject=claimed.subject)


def disconnect(user: User, *, by: Actor) -> None:
    """Untie a person from the provider.

    They then need a link to sign in. Their tokens are revoked, since nothing would make them lapse.
    """
    with write_transaction():
        if Identity.objects.filter(user=user).delete()[0]:
            record(DISCONNECTED, by=by, person=user.username)
            user.set_unusable_password()  # a new one ends even a sign-in that is halfway
            user.save(update_fields=["password"])
            people.end_access(user, by=by)


def _add(provider: Provider, claimed: Claimed) -> User:
    if not provider.roles:
        raise Refused("forbidden", "You have no account here yet. Ask an admin for an invitation.")
    if not claimed.role:
        raise _no_role(provider)
    namesake = people.find_person(claimed.name)
    # It may well be the same person, who with two accounts could give both of two approvals.
    if namesake and not Identity.objects.filter(user=namesake, issuer=provider.issuer).exists():
        raise Refused(
            "conflict",
            f"There is already an account called {namesake.username}. If it is yours, sign in to it and "
            f"connect it to {provider.name} on your account page, or ask an admin for a link.",
        )
    names = itertools.chain([claimed.name], (f"{claimed.name}-{number}" for number in itertools.count(2)))
    user = people.add_person(
        next(itertools.filterfalse(people.find_person, names)), claimed.role, by=PROVIDER
    )
    connect(user, provider, claimed, by=PROVIDER)
    return user


def _take_rights(user: User, provider: Provider, claimed: Claimed) -> None:
    """Apply the provider's role and groups. Groups that the settings do not name stay as admins set them."""
    if provider.roles:
        people.change_role(user, claimed.role or Role.VIEWER, by=PROVIDER, even_the_last_admin=True)
    joined = set(user.groups.all()) - {find_group(name) for name in claimed.groups}
    for name, is_member in claimed.groups.items():
        if is_member:
            joined.add(find_group(name) or groups.add_group(name, by=PROVIDER))
    groups.set_groups(user, joined, by=PROVIDER)


def _no_role(provider: Provider) -> Refused:
    return Refused(
        "forbidden",
        f"None of your groups in {provider.name} gives you a role here. Ask whoever manages them.",
    )
