from django.core.management.base import BaseCommand


class HitlCommand(BaseCommand):
    requires_system_checks = []  # they load every page, which doubles the time that a command takes
