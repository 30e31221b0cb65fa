"""AWS's binary framing for a stream of events."""

import struct
import zlib
from functools import cache

CONTENT_TYPE = "application/vnd.amazon.eventstream"
_STRING_HEADER = 7
_OVERHEAD = 16
"""The bytes of two lengths and two checksums."""


def message(event: str, data: bytes) -> bytes:
    headers = _headers(event)
    lengths = struct.pack(">II", _OVERHEAD + len(headers) + len(data), len(headers))
    return _checksummed(_checksummed(lengths) + headers + data)


@cache
def _headers(event: str) -> bytes:
    fields = {":event-type": event, ":content-type": "application/json", ":message-type": "event"}
    return b"".join(_header(key.encode(), value.encode()) for key, value in fields.items())


def _header(key: bytes, value: bytes) -> bytes:
    return bytes([len(key)]) + key + struct.pack(">BH", _STRING_HEADER, len(value)) + value


def _checksummed(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))
