"""A session at the fake LLM, and an official client for each wire, plain and streamed."""

import queue
from contextlib import closing

import pytest
from loopback import running_server
from official_clients import CLIENTS
from official_clients.common import clear_settings

from harness_compare.results import events
from harness_compare.results.history import History
from harness_compare.server.session import Session


class Run:
    def __init__(self):
        self._events, self._history = queue.Queue(), History()
        self.session = Session(self._events.put)
        self.url = ""

    def answer_with(self, change):
        async def fault(call, answer):
            return change(answer)

        self.session.faults = [fault]

    @property
    def history(self):
        """As a saved run gives it back, once every call has ended."""
        calls = self._history.calls
        while not self._events.empty() or not all(call.reply for call in calls):
            self._history.add(events.from_json(events.to_json(self._events.get(timeout=30))))
        return self._history

    @property
    def last(self):
        return self.history.calls[-1]


@pytest.fixture(scope="module")
def server():
    with running_server() as server:
        yield server


@pytest.fixture
def run(server, monkeypatch):
    clear_settings(monkeypatch)
    run = Run()
    with server.open(run.session) as run.url:
        yield run


@pytest.fixture(params=[False, True], ids=["plain", "streamed"])
def streamed(request):
    return request.param


@pytest.fixture(params=CLIENTS)
def wire(request):
    return request.param


@pytest.fixture
def api(run, wire, streamed):
    api = CLIENTS[wire](run.url, streamed)
    with closing(api.client):
        yield api
