"""A process that `serve` keeps alive, and that cannot outlive it."""

import logging
import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Self

from ghvae.store.private import UMASK

log = logging.getLogger(__name__)

GRACE_SECONDS = 10.0
PROBE_SECONDS = 30.0
UNANSWERED_PROBES = 10  # counted, not timed, so that a machine's sleep is not taken for a hang
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 1.0, 300.0

# The kernel closes this shell's input when we die, even by SIGKILL. It then kills its group.
_WATCHDOG = ("/bin/sh", "-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0")


class Child:
    """A command in a process group of its own, which holds whatever the command starts.

    A server inherits our `listener`, so its port is never free for another program to take.
    """

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        variables: Mapping[str, str],
        is_ready: Callable[[], bool],
        listener: socket.socket | None = None,
    ) -> None:
        self.name, self.is_ready = name, is_ready
        self._command, self._variables = command, variables
        self._descriptors = [listener.fileno()] if listener else []
        self._pause = FIRST_PAUSE_SECONDS
        self._restart_at: float | None = None
        self._probed_at, self._unanswered = 0.0, 0

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *error: object) -> None:
        self._process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_SECONDS)
        self._kill_group()

    def is_running(self) -> bool:
        return self._process.poll() is None

    def keep_alive(self) -> None:
        """Call often. Restarts a child that died or hangs, after pauses that grow if it repeats."""
        now = time.monotonic()
        if self._restart_at is not None:
            if now >= self._restart_at:
                self._start()
        elif not self.is_running():
            self._restart_later(f"stopped with status {self._process.returncode}")
        elif now - self._probed_at >= PROBE_SECONDS:
            self._probed_at = now
            self._unanswered = 0 if self.is_ready() else self._unanswered + 1
            if self._unanswered >= UNANSWERED_PROBES:
                self._restart_later("does not answer")

    def _start(self) -> None:
        self._watchdog = subprocess.Popen(_WATCHDOG, stdin=subprocess.PIPE, process_group=0)
        self._process = subprocess.Popen(
            self._command,
            env={**os.environ, **self._variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=self._descriptors,
            process_group=self._watchdog.pid,
            umask=UMASK,
        )
        self._started_at = self._probed_at = time.monotonic()
        self._restart_at, self._unanswered = None, 0

    def _restart_later(self, problem: str) -> None:
        self._kill_group()
        if time.monotonic() - self._started_at > LONGEST_PAUSE_SECONDS:
            self._pause = FIRST_PAUSE_SECONDS
        log.warning("%s %s; it starts again in %.0f s.", self.name, problem, self._pause)
        self._restart_at = time.monotonic() + self._pause
        self._pause = min(2 * self._pause, LONGEST_PAUSE_SECONDS)

    def _kill_group(self) -> None:
        # Until the watchdog is reaped, no other process can be given the group's id.
        if self._watchdog.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._watchdog.pid, signal.SIGKILL)
            self._watchdog.communicate()
        self._process.wait()


class OnDemand(Child):
    """A server that takes over our listening socket when a client connects, and ends by itself."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        variables: Mapping[str, str],
        listener: socket.socket,
    ) -> None:
        super().__init__(name, command, variables, self.is_running, listener)
        self._listener = listener
        self._asleep = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if not self._asleep:
            super().__exit__(*error)

    def keep_alive(self) -> None:
        if self._asleep:
            is_wanted = select.select([self._listener], [], [], 0)[0]
            if is_wanted and time.monotonic() >= (self._restart_at or 0):
                self._start()
                self._asleep = False
        elif not self.is_running():
            self._asleep = True
            if status := self._process.returncode:
                self._restart_later(f"stopped with status {status}")
                self._turn_away()
            self._kill_group()

    def _turn_away(self) -> None:
        """Clients should get an error from a server that cannot start, and not wait for ever."""
        while select.select([self._listener], [], [], 0)[0]:
            with suppress(OSError):
                self._listener.accept()[0].close()
