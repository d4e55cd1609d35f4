"""The model project's conftest.py. It makes each test do what the job's script says."""

import atexit
import builtins
import json
import os
import signal
import time
from pathlib import Path

import pytest


@pytest.fixture
def act(request):
    script = Path(os.environ["JOB_SCRIPT"])
    part = json.loads(script.read_text())[request.node.nodeid]
    if part["error"] and part["error"][0] == "setup":
        _fail(*part["error"])
    return lambda: _play(part, script.with_name("died-once"))


def _play(part, died_once):
    if part["error"]:
        _fail(*part["error"])
    if part["dies_once"] and not died_once.exists():
        died_once.touch()
        _die()
    if part["outcome"] == "crashed":
        _die()
    if part["outcome"] == "hung":
        time.sleep(600)
    if part["corrupts"]:
        atexit.register(_die)


def _fail(phase, types, message):
    raise getattr(builtins, types[0])(message)


def _die():
    os.kill(os.getpid(), signal.SIGKILL)
