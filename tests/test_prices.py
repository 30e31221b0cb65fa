from datetime import UTC, datetime
from unittest.mock import Mock

import pytest
from genai_prices import data_snapshot
from providers import live, responder
from support import compare, http_server

from harness_compare.cases.scorecard import dimensions, prices
from harness_compare.cases.scorecard.footprint import NotMeasured
from harness_compare.results import events
from harness_compare.results.history import History
from shared.contract import Usage

MILLION_IN = Usage(1_000_000, 0)
COUNTS = {"prompt_tokens": 1000, "completion_tokens": 100}


@pytest.mark.slow
def test_the_scorecard_uses_the_providers_token_counts():
    arguments = ["scorecard", "--only", "vanilla", "--repeat", 1, "--topic", "tides"]
    usage = COUNTS | {"prompt_tokens_details": {"cached_tokens": 800}}
    with http_server(responder(usage=usage)) as url:
        row = live(url, *arguments, model="gpt-4o-mini").result("vanilla", "scorecard")
    assert row["status"] == "ok"
    microdollars_a_call = 200 * 0.15 + 800 * 0.075 + 100 * 0.60
    assert row["facts"]["cost_usd"] == pytest.approx(5 * microdollars_a_call / 1e6)


def test_partial_token_counts_give_no_cost(tmp_path):
    with http_server(responder(usage=COUNTS | {"completion_tokens": None})) as url:
        ran = live(url, "orchestrator-workers", "--only", "vanilla", "--out", tmp_path)
    (row,) = ran.document["results"]
    lines = (tmp_path / row["history"]).read_text("utf-8").splitlines()
    cost_usd = dimensions.of_one_task("gpt-4o-mini")["cost_usd"]
    assert row["status"] == "ok"
    with pytest.raises(NotMeasured, match="token counts are missing"):
        cost_usd(History(map(events.from_json, lines)))


def test_names_with_colons():
    bedrock = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    assert prices.cost_usd(bedrock, MILLION_IN) == prices.cost_usd(f"aws:{bedrock}", MILLION_IN) > 0
    assert prices.cost_usd("ft:gpt-4o-mini-2024-07-18:acme::a1", MILLION_IN) == 0.30
    assert prices.cost_usd("openrouter:meta-llama/llama-4-maverick:free", MILLION_IN) == 0
    assert not any(map(prices.is_priced, ["deepseek-r1:8b", "mistral:7b", "qwen3:8b", ":", "a:"]))


def test_writing_to_the_cache_has_its_own_price():
    usage = Usage(1000, 0)
    written = prices.cost_usd("claude-haiku-4-5", usage, cache_write_tokens=1000)
    assert written == pytest.approx(1.25 * prices.cost_usd("claude-haiku-4-5", usage))


@pytest.mark.parametrize("hour", [2, 20])
def test_the_clock_changes_no_price(monkeypatch, hour):
    clock = Mock(now=lambda tz=None: datetime(2027, 3, 1, hour, tzinfo=UTC))
    monkeypatch.setattr(data_snapshot, "datetime", clock)
    assert prices.cost_usd("deepseek:deepseek-flash", MILLION_IN) == 0.30


def test_the_models_that_the_hint_names_have_prices():
    hint = compare("scorecard", "--price-as", "nothing").err.partition("such as")[2]
    assert [prices.is_priced(name) for name in hint.split("'")[1::2]] == [True, True]
