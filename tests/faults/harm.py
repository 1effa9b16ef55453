"""Faults that last for the length of a `with` block."""

import os
import resource
import signal
from contextlib import contextmanager, suppress

import psutil


@contextmanager
def stopped(service):
    service.stop()
    try:
        yield
    finally:
        service.start()


@contextmanager
def killed(part):
    part.kill()
    try:
        yield
    finally:
        part.start()


@contextmanager
def paused(part):
    """Its process and that one's children stand still, with their sockets open."""
    part.process.send_signal(signal.SIGSTOP)  # first, so that it starts no more of them
    children = [child.pid for child in psutil.Process(part.process.pid).children()]
    try:
        _signal_each(children, signal.SIGSTOP)
        yield
    finally:
        _signal_each([*children, part.process.pid], signal.SIGCONT)


def _signal_each(pids, number):
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@contextmanager
def disk_full(server):
    """No file can be written to. Only Linux can limit a running process."""
    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        yield
    finally:
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
