import os
from collections.abc import Iterable

from django.core.management.base import BaseCommand, CommandError
from django.forms import Form


class HitlCommand(BaseCommand):
    requires_system_checks = []  # they load every page, which doubles the time that a command takes

    def remark(self, text: str, ending: str = "\n") -> None:
        """To standard error, and not in an error's red, so that `$(...)` or a pipe gets the result alone."""
        self.stderr.write(text, style_func=str, ending=ending)

    def check_options(self, form: Form) -> None:
        """For options that are named like the fields of a page's form."""
        if not form.is_valid():
            raise CommandError(" ".join(f"--{name}: {errors[0]}" for name, errors in form.errors.items()))

    def print_export(self, pieces: Iterable[str]) -> None:
        try:
            for piece in pieces:
                self.stdout.write(piece, ending="")
                self.stdout.flush()
        except OSError as error:
            # Python would try once more at exit to write what is left, and complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.stdout.fileno())
            if not isinstance(error, BrokenPipeError):  # as when `head` has read enough
                raise CommandError(f"The export is incomplete: {error.strerror}.") from None
