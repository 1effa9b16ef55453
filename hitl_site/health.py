"""What a load balancer and a monitor ask. None of it needs a session."""

import time
from collections.abc import Callable
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, InterfaceError, OperationalError
from django.db.models import F
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from audit.db import deadline
from audit.db.writing import is_the_disks_fault, write_transaction
from hitl_site.metrics import Readings
from reviews.api.auth import PERSON
from reviews.api.responses import problem
from reviews.errors import Refused
from reviews.live import disk
from reviews.models import Heartbeat
from reviews.tasks import HEARTBEAT_SECONDS

_BROKER_TIMEOUT_SECONDS = 2


def healthz(request: HttpRequest) -> HttpResponse:
    """The process is up. It asks nothing else, so that an outage elsewhere gets no server restarted."""
    return JsonResponse({"status": "ok"})


def readyz(request: HttpRequest) -> HttpResponse:
    try:
        with deadline.until(time.monotonic()):  # the least that a wait is given
            works = {"database": True, **_scheduling()}
    except (DatabaseError, InterfaceError):
        works = {"database": False, "scheduler": False}
    works["broker"] = _broker_answers()
    checks = {name: {True: "ok", False: "failing", None: "unknown"}[ok] for name, ok in works.items()}
    if disk.warnings():
        checks.setdefault("disk", "low")
    if all(works.values()):
        return JsonResponse({"status": "ok", **checks})
    return JsonResponse({"status": "failing", **checks}, status=503, headers={"Retry-After": "2"})


def _scheduling() -> dict[str, bool | None]:
    """Whether the scheduler works, or else what keeps that from being known.

    A full disk stops the heartbeat too, and a wrong clock misreads it, so those are looked for first.
    """
    if not Heartbeat.is_within(2 * HEARTBEAT_SECONDS):
        if Heartbeat.is_ahead():
            return {"clock": False, "scheduler": None}
        if _disk_refuses_a_write():
            return {"disk": False, "scheduler": None}
    return {"scheduler": Heartbeat.is_within(Heartbeat.LONGEST_SILENCE_SECONDS)}


def _disk_refuses_a_write() -> bool:
    try:
        with write_transaction():
            Heartbeat.objects.update(at=F("at") - timedelta(microseconds=1))
    except OperationalError as error:
        if is_the_disks_fault(error):
            return True
        raise
    return False


def _broker_answers() -> bool:
    if not settings.REDIS_URL:
        return True  # it is this process's memory
    import redis  # megabytes that embedded mode has no use for

    timeout = _BROKER_TIMEOUT_SECONDS
    try:
        with redis.Redis.from_url(
            settings.REDIS_URL, socket_connect_timeout=timeout, socket_timeout=timeout, retry=None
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
