from django.urls import path

from audit import views
from audit.exports import FORMATS

urlpatterns = [
    path("audit", views.trail, name="audit"),
    *(path(f"audit/export.{extension}", views.export, {"extension": extension}) for extension in FORMATS),
]
