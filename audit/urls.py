from django.urls import URLPattern, path

from audit import views
from audit.exports import FORMATS


def pages(visible: views.Visible) -> list[URLPattern]:
    """The trail's pages. This app does not know who may see what, so the site hands that in."""
    return [
        path("audit", views.trail, {"visible": visible}, name="audit"),
        *(
            path(f"audit/export.{extension}", views.export, {"extension": extension, "visible": visible})
            for extension in FORMATS
        ),
    ]
