"""The round trip to the provider, which django-allauth makes: the code flow, with state and PKCE."""

import logging
from dataclasses import dataclass
from typing import Any, NoReturn

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.http import HttpRequest

from hitl_site.environment import Provider
from reviews.errors import Refused

logger = logging.getLogger(__name__)

PROVIDER_ID = "sso"
# An outage is an OSError. The others come of an answer that is not OpenID's.
_FAILURES = (OSError, ValueError, LookupError, TypeError, AttributeError)


@dataclass
class Answer(Exception):
    """What the provider said. It is raised to leave django-allauth before that makes or matches anyone."""

    id_token: dict[str, Any]
    userinfo: dict[str, Any]
    errand: dict[str, Any]


def configured() -> Provider:
    if settings.PROVIDER is None:
        raise Refused("not_found", "Single sign-on is not set up.")
    return settings.PROVIDER


def address_of_provider(request: HttpRequest, **errand: Any) -> str:
    """Where to send the browser. `errand` stays in the session, and comes back in the answer."""
    configured()
    try:
        provider = get_adapter().get_provider(request, PROVIDER_ID)
        return str(provider.redirect(request, "login", data=errand).url)
    except _FAILURES as error:
        raise _unavailable(error) from None


def answer_in(request: HttpRequest) -> Answer:
    provider = configured()
    try:
        views.callback(request, PROVIDER_ID)
    except Answer as answer:
        issuer, subject = str(answer.id_token.get("iss")), answer.id_token.get("sub")
        if issuer.rstrip("/") != provider.issuer:
            raise _unavailable(f"it calls itself {issuer}, which is not HITL_OIDC_ISSUER") from None
        if not subject or answer.userinfo.get("sub") != subject:
            raise _unavailable("its ID token and its user info are not of one person") from None
        return answer
    except _FAILURES as error:
        raise _unavailable(error) from None
    raise _unavailable("it gave no answer")


def _unavailable(cause: object) -> Refused:
    logger.warning("Single sign-on failed: %s", cause)
    return Refused(
        "unavailable",
        f"Signing in through {configured().name} did not work. Try again; the server's log says why.",
    )


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(self, *_: Any, **__: Any) -> list[SocialApp]:
        provider = configured()
        app = SocialApp(provider="openid_connect", provider_id=PROVIDER_ID, name=provider.name)
        app.client_id, app.secret = provider.client_id, provider.client_secret
        app.settings = {"server_url": provider.issuer, "scope": provider.scopes, "oauth_pkce_enabled": True}
        return [app]

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> NoReturn:
        said = sociallogin.account.extra_data
        raise Answer(said.get("id_token", {}), said.get("userinfo", {}), sociallogin.state["data"])

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any, exception: Any, extra_context: dict[str, Any]
    ) -> NoReturn:
        if "state" not in extra_context:
            raise Refused("conflict", "That sign-in was already used or took too long. Start again.")
        if request.GET.get("error") == "access_denied":
            raise Refused("forbidden", f"You were not signed in: {configured().name} did not allow it.")
        raise _unavailable(
            repr(exception.__cause__ or exception) if exception else repr(request.GET.get("error"))
        )
