"""The baseline's server: one synchronous view that inserts one row, as `startproject` would serve it."""

import django
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.db import connection, models
from django.http import JsonResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from hitl_site import environment

settings.configure(
    SECRET_KEY="baseline",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": environment.database(environment.data_dir())},
    INSTALLED_APPS=[f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions", "messages")],
    MIDDLEWARE=[
        "django.middleware.security.SecurityMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
    ],
)
django.setup()


class Note(models.Model):
    body = models.TextField()

    class Meta:
        app_label = "baseline"


@csrf_exempt
def insert(request):
    return JsonResponse({"id": Note.objects.create(body=request.body.decode()).pk}, status=201)


with connection.schema_editor() as editor:
    editor.create_model(Note)
connection.close()

urlpatterns = [path("notes", insert)]
application = get_asgi_application()
