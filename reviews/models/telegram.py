from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


class TelegramAccount(models.Model):
    """A person's own proof, by a one-time code, that this account on Telegram is theirs."""

    user = models.OneToOneField(User, models.CASCADE, related_name="telegram_account")
    telegram_id = models.BigIntegerField(unique=True)
    name = models.CharField(max_length=80)  # as it was when they linked it
    linked_at = models.DateTimeField(default=timezone.now)


class TelegramCode(models.Model):
    """A one-time code that links whoever sends it to the bot. Only its hash is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="telegram_codes")
    digest = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()


class TelegramBot(models.Model):
    """Who polls a bot, and how far they have come. Destinations with the same token share one."""

    key = models.CharField(max_length=64, primary_key=True)  # a hash of its address and token
    username = models.CharField(max_length=64, blank=True)
    next_update = models.BigIntegerField(default=0)
    last_update_at = models.DateTimeField(null=True)
    poller = models.CharField(max_length=32, blank=True)  # who holds the lease
    leased_until = models.DateTimeField(null=True)  # with no poller, the end of a pause
    failures = models.PositiveIntegerField(default=0)  # polls in a row
