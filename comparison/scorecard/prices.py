"""Token prices, from the table that ships inside genai-prices."""

from genai_prices import Usage, calc_price

DEFAULT_MODEL = "gpt-4.1-mini"


def cost_usd(model: str, input_tokens: int, output_tokens: int) -> float:
    """`model` is a name or `provider:name`. Raises LookupError if it has no price."""
    provider, _, name = model.rpartition(":")
    usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    return float(calc_price(usage, model_ref=name, provider_id=provider or None).total_price)


def is_priced(model: str) -> bool:
    try:
        cost_usd(model, 1, 1)
    except LookupError:
        return False
    return True
