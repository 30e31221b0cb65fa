"""Writes a reply as the content blocks and events of Anthropic's Messages API."""

import secrets
from collections.abc import Iterator

from harness_compare.server.wires.wire import Body
from harness_compare.server.wires.writer import (
    Block,
    Event,
    Sent,
    Writer,
    broken_calls,
    whole_object,
    with_broken_calls_emptied,
)
from shared.contract import Usage
from shared.llm.conversation import Reply


class MessagesWriter(Writer):
    DELTA_EVENT = "content_block_delta"

    def carried(self, reply: Reply) -> Reply:
        # A plain reply has broken arguments only at the output limit, and then they are empty.
        if self.asked.streamed or not broken_calls(reply):
            return reply
        return with_broken_calls_emptied(reply)._replace(cut=True)

    def finish_reason(self, reply: Reply) -> str:
        if self.carried(reply).cut:
            return "max_tokens"
        return "tool_use" if reply.tool_calls else "end_turn"

    def plain(self, sent: Sent) -> Body:
        content: list[Body] = [{"type": "text", "text": sent.reply.text}] if sent.reply.text else []
        content += [_use(c.id, c.name, whole_object(c.arguments)) for c in sent.reply.tool_calls]
        if thought := self.asked.thought:
            content.insert(0, _thinking(thought.text, thought.signature))
        return self._message(content, sent.finish_reason, sent.usage)

    def began(self) -> Iterator[Event]:
        # The first count of output tokens is a placeholder. The last event has the total.
        usage = Usage(self.input_tokens, 1)
        yield _event("message_start", message=self._message([], None, usage))
        yield _event("ping")
        if thought := self.asked.thought:
            yield _event("content_block_start", index=0, content_block=_thinking("", ""))
            for key, value in (("thinking", thought.text), ("signature", thought.signature)):
                yield _event(self.DELTA_EVENT, index=0, delta={"type": f"{key}_delta", key: value})
            yield _event("content_block_stop", index=0)

    def block_began(self, block: Block) -> Iterator[Event]:
        call = block.call
        empty = _use(call.id, call.name, {}) if call else {"type": "text", "text": ""}
        yield _event("content_block_start", index=self.place(block), content_block=empty)
        if call:
            yield from self.block_grew(block, "")

    def block_grew(self, block: Block, text: str) -> Iterator[Event]:
        kind, key = ("input_json_delta", "partial_json") if block.call else ("text_delta", "text")
        yield _event(self.DELTA_EVENT, index=self.place(block), delta={"type": kind, key: text})

    def block_ended(self, block: Block) -> Iterator[Event]:
        yield _event("content_block_stop", index=self.place(block))

    def ended(self, sent: Sent) -> Iterator[Event]:
        stop = {"stop_reason": sent.finish_reason, "stop_sequence": None}
        yield _event("message_delta", delta=stop, usage=_usage(sent.usage))
        yield _event("message_stop")

    def _message(self, content: list[Body], stop_reason: str | None, usage: Usage) -> Body:
        return {
            "id": f"msg_{secrets.token_hex(12)}",
            "type": "message",
            "role": "assistant",
            "model": self.asked.model,
            "content": content,
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "usage": _usage(usage),
        }


def _event(kind: str, **fields: object) -> Event:
    return kind, {"type": kind, **fields}


def _thinking(text: str, signature: str) -> Body:
    return {"type": "thinking", "thinking": text, "signature": signature}


def _use(identity: str, name: str, arguments: Body | None) -> Body:
    return {"type": "tool_use", "id": identity, "name": name, "input": arguments}


def _usage(usage: Usage) -> Body:
    return {
        "input_tokens": usage.input_tokens,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": 0,
        "output_tokens": usage.output_tokens,
    }
