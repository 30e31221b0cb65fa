"""Reads a live endpoint's token counts, under the names of either of OpenAI's APIs."""

from typing import Any

from pydantic import AliasChoices, BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from harness_compare.results.events import Response
from shared.contract import Usage


def _either(*names: str, **options: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **options)


class _Details(BaseModel, strict=True):
    cached_tokens: NonNegativeInt | None = None
    cache_write_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None


class _Counts(BaseModel, strict=True):
    # A server that does not count sends zeros.
    input: PositiveInt = _either("prompt_tokens", "input_tokens")
    output: PositiveInt = _either("completion_tokens", "output_tokens")
    total_tokens: int | None = None
    of_input: _Details | None = _either(
        "prompt_tokens_details", "input_tokens_details", default=None
    )
    of_output: _Details | None = _either(
        "completion_tokens_details", "output_tokens_details", default=None
    )
    prompt_cache_hit_tokens: NonNegativeInt | None = None


def note_usage(given: object, outcome: Response) -> None:
    """Counts that are partial, or that contradict each other, are left out."""
    try:
        counts = _Counts.model_validate(given)
    except ValidationError:
        return
    of_input = counts.of_input or _Details()
    cached = of_input.cached_tokens or counts.prompt_cache_hit_tokens or 0
    written = of_input.cache_write_tokens or 0
    counted = counts.input + counts.output
    # Some providers bill reasoning as output, yet leave it out of that count.
    reasoning = (counts.of_output or _Details()).reasoning_tokens
    uncounted = (counts.total_tokens or counted) - counted
    if uncounted in (0, reasoning) and cached + written <= counts.input:
        outcome.usage = Usage(counts.input, counts.output + uncounted)
        outcome.cached_tokens, outcome.cache_write_tokens = cached, written
