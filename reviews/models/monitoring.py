"""Passing signs of life and of trouble. None is part of the record."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from reviews.models.requests import Request


class Presence(models.Model):
    """A person has the card open or, with no name, the agent is waiting for the answer."""

    request = models.ForeignKey(Request, models.CASCADE, related_name="presences", db_index=False)
    name = models.CharField(max_length=150, blank=True)
    until = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["request", "name"], name="present_once")]


class Alert(models.Model):
    """Something that admins must know. It stays on their strip until the row is deleted."""

    key = models.CharField(max_length=255, unique=True)  # such as "destination:3"
    text = models.TextField()
    path = models.CharField(max_length=255)  # the page on which to mend it
    at = models.DateTimeField(default=timezone.now)


class Heartbeat(models.Model):
    """When a task last came all the way from beat, through the broker, to a worker. One row."""

    LONGEST_SILENCE_SECONDS = 15

    at = models.DateTimeField()

    @classmethod
    def is_within(cls, seconds: float) -> bool:
        """One from the future, as after the clock was set back, says nothing of the present."""
        now, span = timezone.now(), timedelta(seconds=seconds)
        return cls.objects.filter(at__range=(now - span, now + span)).exists()

    @classmethod
    def is_ahead(cls) -> bool:
        """Whether this machine's clock is well behind the one that made it."""
        return cls.objects.filter(
            at__gt=timezone.now() + timedelta(seconds=cls.LONGEST_SILENCE_SECONDS)
        ).exists()
