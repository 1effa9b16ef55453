from django.urls import path

from reviews.web.history import activity, grants, search, sessions, timeline

urlpatterns = [
    path("activity", activity.activity, name="activity"),
    path("activity/<uuid:request_id>/feedback", activity.feedback, name="activity-feedback"),
    path("grants", grants.in_force, name="grants"),
    path("grants/<uuid:grant_id>/revoke", grants.revoke, name="grant-revoke"),
    path("search", search.search, name="search"),
    path("search/export.csv", search.export, name="search-export"),
    path("sessions", sessions.sessions, name="sessions"),
    path("session", timeline.session, name="session"),
]
