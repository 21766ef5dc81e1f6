import os
import select
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from ghvae.server import child as serve_child
from ghvae.server.child import Child, OnDemand
from tests.serving import alive, wait_for

pytestmark = pytest.mark.skipif(os.name != "posix", reason="serve needs process groups")

# Ignores SIGTERM, starts a process of its own, and notes both ids.
STUBBORN = "trap '' TERM; sleep 60 & echo $$ $! >> \"$IDS\"; wait"
ANSWER_ONCE = "import socket, sys; socket.socket(fileno=int(sys.argv[1])).accept()[0].send(b'here')"


@pytest.fixture
def ids(tmp_path, monkeypatch):
    monkeypatch.setattr(serve_child, "GRACE_SECONDS", 0.1)
    monkeypatch.setattr(serve_child, "FIRST_PAUSE_SECONDS", 0.05)
    monkeypatch.setenv("IDS", str(tmp_path / "ids"))
    (tmp_path / "ids").touch()
    return lambda: [int(word) for word in (tmp_path / "ids").read_text().split()]


@pytest.fixture
def child(ids):
    with Child("It", ["sh", "-c", STUBBORN], {}, lambda: True) as started:
        wait_for(ids)
        yield started


def kept_alive_until(child, condition):
    wait_for(lambda: child.keep_alive() or condition())


def test_stopping_ends_all_that_a_child_started(ids):
    with Child("It", ["sh", "-c", STUBBORN], {}, lambda: True):
        processes = [psutil.Process(pid) for pid in wait_for(ids)]
    wait_for(lambda: not alive(processes))


def test_a_child_that_dies_is_started_again_without_its_leftovers(child, ids):
    shell, leftover = map(psutil.Process, ids())
    shell.kill()
    kept_alive_until(child, lambda: len(ids()) == 4)
    assert not alive([leftover])


def test_a_child_that_hangs_is_started_again(child, ids, monkeypatch):
    monkeypatch.setattr(serve_child, "PROBE_SECONDS", 0)
    for _ in range(2 * serve_child.UNANSWERED_PROBES):
        child.keep_alive()
    assert child.is_running()
    child.is_ready = lambda: len(ids()) == 4
    kept_alive_until(child, child.is_ready)


def test_pauses_grow_while_a_child_keeps_dying(ids, caplog, monkeypatch):
    monkeypatch.setattr(serve_child, "FIRST_PAUSE_SECONDS", 0.01)
    with Child("It", ["false"], {}, lambda: False) as child:
        kept_alive_until(child, lambda: len(caplog.records) == 3)
    assert [record.args[-1] for record in caplog.records] == [0.01, 0.02, 0.04]


def test_children_die_with_a_parent_that_is_killed(ids):
    program = (
        "import sys, time; from ghvae.server.child import Child, OnDemand\n"
        "children = [Child('It', ['sh', '-c', sys.argv[1]], {}, bool) for _ in range(2)]\n"
        "[child.__enter__() for child in children]; time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", program, STUBBORN]) as parent:
        wait_for(lambda: len(ids()) == 4)
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(signal.SIGKILL)
    assert len(family) >= 4
    wait_for(lambda: not alive(family))


@pytest.mark.parametrize(("program", "answer"), [(ANSWER_ONCE, b"here"), ("exit(3)", b"")])
def test_a_visit_starts_a_sleeping_server_or_is_turned_away(ids, program, answer):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-c", program, str(listener.fileno())]
        with OnDemand("It", command, {}, listener) as server:
            server.keep_alive()
            assert not [p for p in psutil.Process().children() if p.cmdline() == command]
            for _ in range(2):
                with socket.create_connection(listener.getsockname()) as visit:
                    kept_alive_until(server, lambda: select.select([visit], [], [], 0)[0])
                    assert visit.recv(4) == answer
