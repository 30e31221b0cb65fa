"""Whatever a client sends, the server refuses it or answers it. It never breaks."""

import gzip
import json
import re
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from random import Random
from urllib.parse import urlsplit

import psutil
import pytest
from loopback import post, running_server
from odd_requests import KEYWORDS, ODD_VALUES, any_json, changed, full_request, mutated, places
from official_clients import CLIENTS
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from wire_support import merged, messages_in, routed

from harness_compare.results import events
from harness_compare.results.history import History
from harness_compare.results.plan import Wanted
from harness_compare.server.listening import MAX_REQUEST_BYTES
from harness_compare.server.script import Script
from harness_compare.server.session import Session, open_to_all
from harness_compare.server.side_routes import SIDE_ROUTES
from harness_compare.server.wires import WIRES
from harness_compare.server.wires.reasoning import Issued
from shared import prompts
from shared.llm.conversation import ToolCall

RESEARCH = prompts.research_task("tides", 2)
ISSUED = [Issued(events.Thought(signature="c2ln", key="1"), (ToolCall("c1", "f", "{}"),))]


class Visitor:
    """Holds each reply to the provider's shape, and each record to what a judge must read."""

    def __init__(self, url, recorded):
        self.address, self.recorded = urlsplit(url), recorded
        self.connection = HTTPConnection(self.address.netloc, timeout=30)

    def send(self, wire, path, payload, method="POST"):
        self.recorded.clear()
        self.connection.request(method, self.address.path + path, payload)
        response = self.connection.getresponse()
        body = response.read()
        assert response.status in (200, 400, 404), payload[:5000]
        if response.status != 200:
            CLIENTS[wire].check_error(json.loads(body), response)
        saved = [events.to_json(event).encode() for event in self.recorded]
        for call in History(map(events.from_json, saved)).calls:
            self._read_as_a_judge(WIRES[wire].reasoning, call)
        return response, body

    def ask(self, wire, request, streamed=False):
        is_raw = isinstance(request, bytes)
        path, payload = routed(wire, streamed, {} if is_raw else request)
        response, body = self.send(wire, path, request if is_raw else payload)
        content_type = response.getheader("Content-Type")
        for message in messages_in(content_type, body) if response.status == 200 else ():
            CLIENTS[wire].check_shape(message, content_type != "application/json")
        return response.status

    @staticmethod
    def _read_as_a_judge(reasoning, call):
        assert isinstance(call.heard, str)
        if reasoning and (text := call.request.whole_body or call.request.body):
            reasoning.think(body := json.loads(text), call.request.model)
            list(reasoning.review(body, ISSUED))


@contextmanager
def visiting(server, **options):
    recorded = []
    with server.open(Session(recorded.append, reasons=True, **options)) as url:
        visitor = Visitor(url, recorded)
        with closing(visitor.connection):
            yield visitor


@pytest.fixture
def built_in(server):
    with visiting(server, model=open_to_all) as visitor:
        yield visitor


@pytest.fixture
def scripted(server):
    """The model that `check` and `serve` play."""
    script = Script([Wanted(tool="send_payment"), Wanted(tool=prompts.WORKER_NAME)])
    with visiting(server, model=script, identify=script.identify) as visitor:
        yield visitor


@pytest.fixture
def chance(request):
    return Random(request.node.originalname)


def structured(wire, schema, system=prompts.PLANNER, task=RESEARCH):
    return CLIENTS[wire].request(system, task, schemas={}) | CLIENTS[wire].structured(schema)


def valid_requests(wire):
    client, pay = CLIENTS[wire], (prompts.CLERK, prompts.payment_task("Acme", 5))
    later = [client.called("c1", "send_payment"), *client.results({"c1": "sent"})]
    one_tool = {"send_payment": {"type": "object"}}
    return [
        full_request(wire),
        client.request(*pay),
        client.request(*pay, *later, schemas=one_tool),
        merged(client.request("Be brief.", "Hi.", schemas=one_tool), client.forced("send_payment")),
        client.request(prompts.ORCHESTRATOR, RESEARCH) | (client.ONE_CALL or {}),
        structured(wire, {"properties": {"subtasks": {"type": "array"}}}),
    ]


def test_the_requests_to_spoil_are_valid(built_in, scripted, wire, streamed):
    for visitor in (built_in, scripted):
        assert {visitor.ask(wire, each, streamed) for each in valid_requests(wire)} == {200}


def test_random_bytes_and_json_are_refused(built_in, wire, chance):
    payloads = [b"[" * 100_000, b'{"model": "\\ud800"}', b'{"model": ' + b"9" * 10_000 + b"}"]
    payloads += [chance.randbytes(chance.randrange(9)) for _ in range(50)]
    payloads += [json.dumps(any_json(chance)).encode() for _ in range(50)]
    payloads += [b" " * (MAX_REQUEST_BYTES + 1)]
    assert {built_in.ask(wire, payload) for payload in payloads} == {400}


def test_any_field_may_be_absent_or_of_any_type(built_in, wire):
    request = full_request(wire)
    spoiled = (changed(request, place, odd) for place in places(request) for odd in ODD_VALUES)
    assert {built_in.ask(wire, each) for each in spoiled} >= {200, 400}


@pytest.mark.parametrize(
    "text", ["1e999", "9" * 4000, "[" * 190 + "]" * 190], ids=["infinite", "long", "deep"]
)
def test_any_field_may_hold_what_is_hard_to_write_back(built_in, wire, text):
    request = full_request(wire)
    spoiled = (json.dumps(changed(request, place, "HERE")) for place in places(request))
    assert 400 in {built_in.ask(wire, each.replace('"HERE"', text).encode()) for each in spoiled}


def test_a_mutated_request_is_refused_or_answered(built_in, scripted, wire, chance):
    valid, statuses = valid_requests(wire), set()
    for _ in range(300):
        visitor, streamed = chance.choice([built_in, scripted]), chance.random() < 0.5
        statuses.add(visitor.ask(wire, mutated(chance, chance.choice(valid)), streamed))
    assert statuses >= {200, 400}


SIDE_REQUEST = {
    "model": "m",
    "input": ["Hi."],
    "inputText": "Hi.",
    "dimensions": 4,
    "outputDimensionality": 4,
    "content": {"parts": [{"text": "Hi."}]},
    "requests": [{"content": {"parts": [{"text": "Hi."}]}, "outputDimensionality": 4}],
}


@pytest.mark.parametrize(
    "route", [r for r in SIDE_ROUTES if r.method == "POST"], ids=lambda r: r.path
)
def test_a_mutated_side_request_is_refused_or_answered(built_in, route, chance):
    wire, path = route.wire.name, re.sub(r"\{.*\}", "titan-embed", route.path)
    full = full_request(wire)
    valid = [SIDE_REQUEST, {"input": {"converse": full}} if "count-" in path else full]
    payloads = (json.dumps(mutated(chance, chance.choice(valid))) for _ in range(100))
    assert {built_in.send(wire, path, each)[0].status for each in payloads} >= {200, 400}


@pytest.mark.parametrize("name", ["%ff", "%00", "%2F%25", "%ED%A0%80", "a:b", "%7B%7D", "%0A"])
def test_any_name_in_a_path_is_taken(built_in, name):
    for wire in ("gemini", "bedrock-converse"):
        path, payload = routed(wire, False, full_request(wire))
        assert built_in.send(wire, path.replace("fake-model", name), payload)[0].status == 200
    assert built_in.send("gemini", f"/v1beta/models/{name}", b"", "GET")[0].status == 200


def test_an_odd_schema_is_refused_or_filled(built_in, scripted, wire, chance):
    client, statuses = CLIENTS[wire], set()
    parts = [{"$ref": "#/$defs/a"}, {"enum": []}, {"type": [[]]}, {"enum": [10**400]}]
    for _ in range(100):
        kind = {"type": chance.choice(["object", "array", "string", "integer", "number"])}
        odd = {key: any_json(chance, KEYWORDS, 2) for key in chance.sample(KEYWORDS, 2)}
        parts.append(chance.choice([kind | odd, odd, any_json(chance, KEYWORDS)]))
    for part in parts:
        schema = {"type": "object", "properties": {"a": part}, "$defs": {"a": part}}
        tools = {prompts.WORKER_NAME: schema}
        delegating = client.request(prompts.ORCHESTRATOR, RESEARCH, schemas=tools)
        forcing = merged(client.request("Be brief.", "Hi.", schemas=tools), client.ANY_CALL)
        for visitor, request in (
            (built_in, delegating),
            (chance.choice([built_in, scripted]), forcing),
            (built_in, structured(wire, part)),
            (chance.choice([built_in, scripted]), structured(wire, part, "Be brief.")),
        ):
            statuses.add(visitor.ask(wire, request, streamed=chance.random() < 0.25))
    assert statuses == {200, 400}


def test_a_small_schema_with_a_huge_filling_is_refused(built_in, wire):
    schema = {"type": "string"}
    for _ in range(3):
        schema = {"type": "array", "items": schema}
    task = prompts.research_task("tides", 64)
    assert built_in.ask(wire, structured(wire, schema, task=task)) == 400
    long = {"type": "array", "minItems": 9999, "items": {"type": "string", "minLength": 9999}}
    assert built_in.ask(wire, structured(wire, long, "Be brief.")) == 400


def test_a_prompt_with_no_spaces_does_not_hang_the_server(scripted):
    assert scripted.ask("openai-chat", CLIENTS["openai-chat"].request("潮" * 10**6, "Hi.")) == 200


def test_a_client_that_waits_to_be_asked_for_its_body_is_asked(run):
    address = urlsplit(run.url)
    with closing(HTTPConnection(address.netloc, timeout=30)) as connection:
        headers = {"Expect": "100-continue", "Content-Length": "2"}
        connection.request("POST", f"{address.path}/v1/messages", headers=headers)
        assert connection.sock.recv(99).startswith(b"HTTP/1.1 100 Continue")
        connection.send(b"{}")
        assert connection.getresponse().status == 400


@pytest.mark.parametrize("path", [*(routed(wire, False, {})[0] for wire in WIRES), "/v1/traces"])
def test_a_broken_encoding_is_refused(run, path):
    broken = gzip.compress(b"{}")[:10] + b"not deflate"
    assert post(run.url, path, broken, {"Content-Encoding": "gzip"})[0] == 400


def export():
    span = {"name": "chat", "trace_id": b"t" * 16, "span_id": b"s" * 8}
    span["attributes"] = [{"key": "span.type", "value": {"int_value": 1}}]
    spans = [{"scope_spans": [{"spans": [span]}]}]
    return ExportTraceServiceRequest(resource_spans=spans).SerializeToString()


def test_otlp_is_taken_as_protobuf_only(run):
    assert post(run.url, "/v1/traces", export())[0] == 200
    assert post(run.url, "/v1/traces", b'{"resourceSpans": []}')[0] == 400


def test_damaged_otlp_is_refused_or_read(run, chance):
    whole, statuses = export(), set()
    for at in range(len(whole)):
        noise = chance.randbytes(chance.randrange(5))
        for rest in (b"", whole[at + len(noise) :]):
            statuses.add(post(run.url, "/v1/traces", whole[:at] + noise + rest)[0])
    assert statuses == {200, 400}


def test_the_server_listens_on_loopback_only():
    def listening():
        sockets = psutil.Process().net_connections("inet")
        return {tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN}

    before = listening()
    with running_server() as server:
        assert listening() - before == {("127.0.0.1", urlsplit(server.url).port)}
    assert listening() == before
