"""Posts a request to a live endpoint. What comes back has the user's keys masked."""

from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

import aiohttp

from harness_compare.server.redaction import Redactor, keys_in_query
from harness_compare.server.wires.wire import Body

_RETRY_HEADERS = ("retry-after", "x-ms-retry-after", "x-should-retry", "x-ratelimit-")


class UpstreamFailure(Exception):
    """The endpoint gave no usable reply. The default status is one that clients retry."""

    def __init__(self, message: str, status: int = 502) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Received:
    status: int
    text: str
    retry_headers: dict[str, str]
    location: str | None


class Upstream:
    def __init__(self, base_url: str, key: str | None) -> None:
        self._base = urlsplit(base_url)
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        if key and "api-version" in parse_qs(self._base.query):
            # Azure's dated API takes a key in this header, and an Entra token in the other.
            self._headers["api-key"] = key
        self.has_key = bool(key)
        self.redactor = Redactor([key or "", *keys_in_query(base_url)])

    async def post(self, path: str, body: Body) -> Received:
        """A stream is read to its end too: only then is it known to hold no key."""
        url = self._base._replace(path=f"{self._base.path}/{path}").geturl()
        try:
            async with (
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(sock_connect=30)) as client,
                # The key goes to the given URL and to no other.
                client.post(url, json=body, headers=self._headers, allow_redirects=False) as reply,
            ):
                text = (await reply.read()).decode("utf-8-sig", "replace")
        except aiohttp.ClientConnectorError as error:
            raise UpstreamFailure(f"the endpoint cannot be reached: {error}") from error
        except (aiohttp.ClientError, TimeoutError) as error:
            # Their texts can quote a part of what was received, and so a part of a key.
            why = type(error).__name__
            raise UpstreamFailure(f"the connection to the endpoint failed: {why}") from error
        retry_headers = {
            name: self.redactor.error(value)
            for name, value in reply.headers.items()
            if name.lower().startswith(_RETRY_HEADERS) and value.isprintable()
        }
        redact = self.redactor.reply if reply.status == 200 else self.redactor.error
        location = reply.headers.get("Location")
        return Received(reply.status, redact(text), retry_headers, location and redact(location))
