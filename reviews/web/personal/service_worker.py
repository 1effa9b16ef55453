"""The service worker's script, served from the root so that it belongs to the whole site."""

from pathlib import Path

from django.contrib.auth.decorators import login_not_required
from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe


@login_not_required  # a browser looks for a newer one by itself, also after a sign-in has lapsed
@require_safe
def script(request: HttpRequest) -> HttpResponse:
    source = Path(str(finders.find("js/service-worker.js")))
    return HttpResponse(source.read_bytes(), content_type="text/javascript; charset=utf-8")
