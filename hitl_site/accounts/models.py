from django.contrib.auth.models import User
from django.db import models


class Link(models.Model):
    """A one-time link that sets a person's password or, with no person, creates the first admin."""

    digest = models.CharField(max_length=64, unique=True)
    user = models.OneToOneField(User, models.CASCADE, null=True, related_name="link")
    expires_at = models.DateTimeField()
