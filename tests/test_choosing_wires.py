"""Each harness speaks its framework's default API, and `--wire` chooses another."""

import direct
import pytest
import toys
from support import SHIPPED, compare, compare_json, installed

from harness_compare.server.wires import WIRES
from shared.worker.providers import is_off_limits

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("wire", WIRES)
def test_both_patterns_keep_the_contract_on_every_other_wire(wire):
    names = [name for name in installed() if wire in SHIPPED[name].manifest.other_wires]
    if not names:
        pytest.skip(f"no installed harness has {wire} as another wire")
    ran = compare_json("--only", ",".join(names), "--wire", wire)
    assert {(row["status"], row["wire"]) for row in ran.document["results"]} == {("ok", wire)}


def test_a_harness_that_lacks_the_wire_is_skipped_with_the_reason():
    ran = compare("--only", "vanilla", "--wire", "Gemini")
    assert ran.code == 3 and "skipped: it speaks openai-chat, and not gemini" in ran.out


def test_a_harness_that_ignores_the_wire_gives_no_result(tmp_path):
    claim = toys.Edit(
        "harness.toml", 'title = "A toy"', 'title = "A toy"\nother_wires = ["gemini"]'
    )
    ran = toys.run([toys.build(tmp_path, "deaf", [claim])], "--wire", "gemini", "--format", "json")
    assert {row["reason"] for row in ran.document["results"]} == {
        "it spoke openai-chat, and not gemini"
    }


@pytest.mark.parametrize(
    "command",
    [
        ["show", "published"],
        ["show", "published", "strands", "one-trace"],
        ["choose", "one-trace"],
        ["list"],
    ],
)
def test_every_view_says_which_api_ran(command):
    assert "bedrock-converse" in direct.compare(*command).out


@pytest.fixture(scope="module")
def strays(tmp_path_factory):
    """Gives the row of a toy that does not use the address that it is given."""
    folder = tmp_path_factory.mktemp("strays")
    own = "{__import__('os').environ['OPENAI_BASE_URL']}"
    # Only the event that precedes a look-up is raised, so nothing is looked up.
    look_up = "import sys; sys.audit('socket.getaddrinfo', 'api.openai.com', 443)"
    built = [
        toys.build(folder, "forgetful", [toys.Edit("model.py", "{endpoint.base_url}", own)]),
        toys.misbehaving(folder, "stray", look_up),
    ]
    ran = toys.run(built, "orchestrator-workers", "--format", "json")
    return lambda name: ran.result(name, "orchestrator-workers")


def test_a_client_with_no_address_of_its_own_comes_to_our_server(strays):
    assert strays("forgetful")["status"] == "ok"


def test_a_look_up_of_a_real_provider_is_stopped(strays):
    row = strays("stray")
    assert row["status"] == "error" and "tried to reach api.openai.com" in row["reason"]


def test_only_providers_and_credential_services_are_off_limits():
    assert all(
        map(is_off_limits, ["bedrock-runtime.us-west-2.amazonaws.com", "API.Anthropic.com."])
    )
    assert not any(map(is_off_limits, ["127.0.0.1", "localhost", "db.rds.amazonaws.com"]))
