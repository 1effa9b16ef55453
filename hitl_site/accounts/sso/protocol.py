"""The round trip to the provider, which django-allauth makes: the code flow, with state and PKCE."""

import logging
from dataclasses import dataclass
from typing import Any, NoReturn
from urllib.parse import quote

import jwt
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.http import HttpRequest

from hitl_site.environment import Provider
from reviews.errors import Refused

logger = logging.getLogger(__name__)

PROVIDER_ID = "sso"
# Not 0, which some providers take for no limit.
_MAX_AGE_SECONDS = 60
# An outage is an OSError. The others come of an answer that is not OpenID's.
_FAILURES = (OSError, ValueError, LookupError, TypeError, AttributeError)


@dataclass
class Answer(Exception):
    """What the provider said. It is raised to leave django-allauth before that makes or matches anyone."""

    id_token: dict[str, Any]
    userinfo: dict[str, Any]
    access_token: dict[str, Any]  # its claims; none if it is opaque
    state: dict[str, Any]


def configured() -> Provider:
    if settings.PROVIDER is None:
        raise Refused("not_found", "Single sign-on is not set up.")
    return settings.PROVIDER


def address_of_provider(request: HttpRequest, **state: Any) -> str:
    """Where to send the browser. `state` stays in the session, and comes back in the answer.

    With `afresh` in it, the provider is asked not to rely on a sign-in that it remembers.
    """
    configured()
    try:
        provider = get_adapter().get_provider(request, PROVIDER_ID)
        asked = {"max_age": _MAX_AGE_SECONDS} if state.get("afresh") else {}
        return str(provider.redirect(request, "login", data=state, auth_params=asked).url)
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


def _claims_of(access_token: str, id_token: dict[str, Any]) -> dict[str, Any]:
    """What an access token says of the same person. Like the ID token, it came from the provider by TLS."""
    try:
        claims: dict[str, Any] = jwt.decode(access_token, options={"verify_signature": False})
    except jwt.PyJWTError:
        return {}
    return claims if all(claims[key] == id_token.get(key) for key in claims.keys() & {"iss", "sub"}) else {}


def _unavailable(cause: object) -> Refused:
    advice = (
        ". Check HITL_OIDC_CLIENT_SECRET and HITL_OIDC_AUTH_METHOD." if "invalid_client" in str(cause) else ""
    )
    logger.warning("Single sign-on failed: %s%s", cause, advice)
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
        app.settings["token_auth_method"] = provider.auth_method
        if provider.auth_method == "client_secret_basic":
            app.secret = quote(app.secret, safe="")  # as RFC 6749 asks, and django-allauth does not
        return [app]

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> NoReturn:
        said = sociallogin.account.extra_data
        id_token = said.get("id_token", {})
        access_token = _claims_of(sociallogin.token.token, id_token)
        raise Answer(id_token, said.get("userinfo", {}), access_token, sociallogin.state["data"])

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
