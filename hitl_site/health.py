"""What a load balancer and a monitor ask. None of it needs a session."""

from collections.abc import Callable

import redis
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from hitl_site.metrics import Readings
from reviews.api.auth import PERSON
from reviews.api.responses import problem
from reviews.errors import Refused
from reviews.models import Heartbeat

LONGEST_SILENCE_SECONDS = 15
_BROKER_PATIENCE_SECONDS = 2


def healthz(request: HttpRequest) -> HttpResponse:
    """The process is up. It asks nothing else, so that an outage elsewhere gets no server restarted."""
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    try:
        database, scheduler = True, Heartbeat.is_within(LONGEST_SILENCE_SECONDS)
    except (DatabaseError, InterfaceError):
        database = scheduler = False
    works = {"database": database, "broker": _broker_answers(), "scheduler": scheduler}
    checks = {name: "ok" if ok else "failing" for name, ok in works.items()}
    if all(works.values()):
        return JsonResponse({"status": "ok", **checks})
    return JsonResponse({"status": "failing", **checks}, status=503, headers={"Retry-After": "2"})


def _broker_answers() -> bool:
    if not settings.REDIS_URL:
        return True  # it is this process's memory
    patience = _BROKER_PATIENCE_SECONDS
    try:
        with redis.Redis.from_url(
            settings.REDIS_URL, socket_connect_timeout=patience, socket_timeout=patience, retry=None
        ) as broker:
            return bool(broker.ping())
    except redis.RedisError:
        return False


def metrics(request: HttpRequest) -> HttpResponse:
    try:
        who = PERSON(request)
    except Refused as refusal:
        return problem(refusal)
    return HttpResponse(generate_latest(Readings(who)), content_type=CONTENT_TYPE_PLAIN_0_0_4)


_VIEWS: list[Callable[[HttpRequest], HttpResponse]] = [healthz, readyz, metrics]
urlpatterns = [path(view.__name__, login_not_required(require_safe(view))) for view in _VIEWS]
