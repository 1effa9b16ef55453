from django.db import models
from django.utils import timezone


class PolicyVersion(models.Model):
    """The policy as one save left it. The highest number is in force; with none, the defaults are.

    Only an upgraded installation has a number 0, which holds the defaults of the release that it began with.
    """

    number = models.PositiveIntegerField(primary_key=True)
    author = models.CharField(max_length=255)
    note = models.TextField(blank=True)
    at = models.DateTimeField(default=timezone.now)
    document = models.TextField()  # JSON


class OwedSpotCheck(models.Model):
    """A spot check that nobody judged. The next call under the same learned change takes it over."""

    learned = models.CharField(max_length=64, db_index=True)
