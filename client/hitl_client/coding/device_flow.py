"""Getting a token by a code that the user confirms in a browser: the device flow of RFC 8628."""

from __future__ import annotations

import time
from typing import Any

import httpx

from .._connection import http_settings
from .._exchange import TRY_SECONDS
from ..errors import ConfigError, NotApproved, Unreachable
from .registration import installed

GRANT_TYPE = "urn:ietf:params:oauth:grant-type:device_code"


def join(url: str, program: str) -> str:
    """Show a code and a link, wait until a person has agreed, and return the new token."""
    settings = http_settings(httpx.URL(url))
    with httpx.Client(base_url=f"{url}/api/v1/device/", timeout=TRY_SECONDS, **settings) as http:
        said = installed(program)
        code = _post(http, "code", client_id=program, machine=said["machine"], version=said["version"])
        if not {"device_code", "user_code", "verification_uri_complete", "expires_in"} <= code.keys():
            raise ConfigError(
                f"{url} gave no code to join with. Check the address. If the server is older than "
                "`hitl-agent`, upgrade it first. An agent's token can be given with --token."
            )
        _show("Open this link, and check that the page shows the same code:\n")
        for line in (code["verification_uri_complete"], code["user_code"]):
            _show(f"    {line}")
        _show("")
        return _wait_for_token(http, program, code)


def _wait_for_token(http: httpx.Client, program: str, code: dict[str, Any]) -> str:
    """The server says when the code has expired, since waiting for an admin makes it last longer."""
    form = {"grant_type": GRANT_TYPE, "device_code": code["device_code"], "client_id": program}
    interval, shown, last_heard = code.get("interval", 5), "", time.monotonic()
    while True:
        try:
            answer = _post(http, "token", **form)
        except Unreachable:
            if time.monotonic() - last_heard > code["expires_in"]:
                raise
            answer = {"error": "authorization_pending", "error_description": "The server is away. Waiting."}
        else:
            last_heard = time.monotonic()
        if "access_token" in answer:
            return str(answer["access_token"])
        error, description = answer.get("error"), answer.get("error_description", "The server gave no token.")
        if error not in ("authorization_pending", "slow_down"):
            raise NotApproved(
                f"{description} Nothing was changed. Run `connect` again for a new code.", "rejected"
            )
        if description != shown:
            _show(shown := description)
        interval += 5 if error == "slow_down" else 0
        time.sleep(interval)


def _post(http: httpx.Client, path: str, **form: str) -> dict[str, Any]:
    """The answer, or nothing if something other than the API has answered."""
    try:
        response = http.post(path, data=form)
    except httpx.RequestError as error:
        raise Unreachable(
            f"Needs You could not be reached at {http.base_url.netloc.decode()}: {error}"
        ) from error
    try:
        answer = response.json()
    except ValueError:
        answer = None
    answer = answer if isinstance(answer, dict) else {}
    if response.status_code == 429 or response.is_server_error:
        raise Unreachable(answer.get("detail") or f"Needs You answered {response.status_code}. Try again.")
    return answer


def _show(text: object) -> None:
    print(text, flush=True)  # whoever reads a pipe must see the code before the wait
