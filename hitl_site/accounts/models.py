from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


class Link(models.Model):
    """A one-time link that sets a person's password or, with no person, creates the first admin."""

    digest = models.CharField(max_length=64, unique=True)
    user = models.OneToOneField(User, models.CASCADE, null=True, related_name="link")
    expires_at = models.DateTimeField()


class SentForm(models.Model):
    """A form that has made a token or a link, remembered so that sending it again makes no other."""

    digest = models.CharField(max_length=64, unique=True)
    at = models.DateTimeField(default=timezone.now)
