"""Writes a reply as the candidates of Gemini's `generateContent`."""

import secrets
from collections.abc import Iterator

from harness_compare.server.wires.wire import Body
from harness_compare.server.wires.writer import (
    Asked,
    Block,
    Event,
    Sent,
    Writer,
    broken_calls,
    whole_object,
    without_broken_calls,
)
from shared.llm.conversation import Reply


class GeminiWriter(Writer):
    """A call goes out whole or not at all, even in a stream."""

    def __init__(self, asked: Asked, candidates: int) -> None:
        super().__init__(asked)
        self.choices = candidates
        self._envelope = {"modelVersion": asked.model, "responseId": secrets.token_hex(11)}
        self._unsent = asked.thought

    def carried(self, reply: Reply) -> Reply:
        return without_broken_calls(reply)

    def finish_reason(self, reply: Reply) -> str:
        if reply.cut:
            return "MAX_TOKENS"
        return "MALFORMED_FUNCTION_CALL" if broken_calls(reply) else "STOP"

    def plain(self, sent: Sent) -> Body:
        said: list[Body] = [{"text": sent.reply.text}] if sent.reply.text else []
        said += [self._call(call.id, call.name, call.arguments) for call in sent.reply.tool_calls]
        return self._response(said, sent)

    def block_grew(self, block: Block, text: str) -> Iterator[Event]:
        if not block.call:
            yield "", self._response([{"text": text}])
        elif text.strip() and whole_object(block.text) is not None:
            yield "", self._response([self._call(block.call.id, block.call.name, block.text)])

    def ended(self, sent: Sent) -> Iterator[Event]:
        yield "", self._response([{"text": ""}] if sent.finish_reason == "STOP" else [], sent)

    def _response(self, said: list[Body], sent: Sent | None = None) -> Body:
        candidate: Body = {"content": {"role": "model", **({"parts": said} if said else {})}}
        response: Body = dict(self._envelope)
        if sent and sent.finish_reason:
            candidate["finishReason"] = sent.finish_reason
            response["usageMetadata"] = {
                "promptTokenCount": sent.usage.input_tokens,
                "candidatesTokenCount": sent.usage.output_tokens,
                "totalTokenCount": sent.usage.input_tokens + sent.usage.output_tokens,
            }
        return {"candidates": [{**candidate, "index": n} for n in range(self.choices)], **response}

    def _call(self, identity: str, name: str, arguments: str) -> Body:
        """Only a reply's first call is signed."""
        thought, self._unsent = self._unsent, None
        call = {"id": identity, "name": name, "args": whole_object(arguments)}
        return {
            "functionCall": call,
            **({"thoughtSignature": thought.signature} if thought else {}),
        }
