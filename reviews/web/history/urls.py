from django.urls import path

from reviews.web.history import activity, sessions, timeline

urlpatterns = [
    path("activity", activity.activity, name="activity"),
    path("activity/<uuid:request_id>/feedback", activity.feedback, name="activity-feedback"),
    path("sessions", sessions.sessions, name="sessions"),
    path("session", timeline.session, name="session"),
]
