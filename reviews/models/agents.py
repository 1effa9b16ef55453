import hashlib
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from audit import rows
from audit.trail import Actor


class Agent(models.Model):
    name = models.CharField(max_length=255, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    # The rate limit's current minute. It is counted here so that it holds across servers.
    minute_began = models.DateTimeField(null=True)
    minute_posts = models.PositiveIntegerField(default=0)

    @property
    def actor(self) -> Actor:
        return Actor("agent", self.name)


class Token(models.Model):
    """A bearer token of one agent or one person. Only its hash is kept."""

    digest = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=16)  # enough to tell tokens apart in a list
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="tokens")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="tokens")
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(agent=None) ^ models.Q(user=None), name="token_has_one_holder"
            )
        ]

    @staticmethod
    def digest_of(secret: str) -> str:
        # Tokens are long and random, so a fast, unkeyed hash will do; it survives a new secret key.
        return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

    @classmethod
    def find(cls, secret: str) -> Self | None:
        usable = rows.select(cls, "WHERE digest = %s AND revoked_at IS NULL", [cls.digest_of(secret)])
        for token in usable:
            if token.agent_id:
                [token.agent] = rows.select(Agent, "WHERE id = %s", [token.agent_id])
            else:
                [token.user] = rows.select(User, "WHERE id = %s", [token.user_id])
            return token
        return None


class Hold(models.Model):
    """While it exists, everything from its agent waits for a person. No agent means all of them."""

    agent = models.OneToOneField(Agent, models.CASCADE, null=True, related_name="hold")
    placed_by = models.CharField(max_length=255)
    placed_at = models.DateTimeField(default=timezone.now)
