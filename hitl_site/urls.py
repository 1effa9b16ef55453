from django.urls import include, path

from hitl_site.api import api

urlpatterns = [
    path("api/v1/", api.urls),
    path("", include("hitl_site.accounts.urls")),
    path("", include("reviews.web.desk.urls")),
    path("", include("reviews.web.history.urls")),
    path("", include("reviews.web.policy.urls")),
    path("", include("learning.urls")),
    path("", include("audit.urls")),
    path("", include("hitl_site.health")),
    path("", include("reviews.web.destinations.urls")),
]
