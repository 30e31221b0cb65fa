"""What the page shows on demand. It is packed, so that the browser passes over it until then."""

import base64
import gzip
import json

from markupsafe import escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from harness_compare.views import blocks

_LEXER, _FORMATTER = PythonLexer(stripnl=False), HtmlFormatter(nowrap=True)


class Store:
    def __init__(self) -> None:
        self._places: dict[str, int] = {}
        self._sources: dict[str, int] = {}

    def put(self, value: object) -> int:
        """Its number, for the page's `unpack`. Equal values are kept once."""
        return self._places.setdefault(json.dumps(inert(value)), len(self._places))

    def put_text(self, text: str) -> int:
        """As the HTML of each line."""
        return self.put(escape(blocks.inert(text)).split("\n"))

    def put_code(self, source: str) -> int:
        """Likewise, highlighted."""
        if source not in self._sources:
            html = highlight(blocks.inert(source), _LEXER, _FORMATTER)
            self._sources[source] = self.put(html.removesuffix("\n").split("\n"))
        return self._sources[source]

    def packed(self) -> list[str]:
        zipped = (gzip.compress(text.encode(), 6, mtime=0) for text in self._places)
        return [base64.b64encode(each).decode() for each in zipped]


def inert(value: object) -> object:
    """As `blocks.inert`, for each text in some data. The templates have seen to their own."""
    if isinstance(value, dict):
        return {key: inert(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(inert, value))
    return blocks.inert(value) if type(value) is str else value
