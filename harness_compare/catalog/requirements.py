"""Lines of requirements files, and which of them name code that can change under the same line."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from harness_compare.errors import Unmeasurable

if TYPE_CHECKING:
    from packaging.requirements import Requirement

_OPTION_WITH_PATH = re.compile(r"(-[rcf]|--requirement|--constraint|--find-links)[\s=]*(?P<to>.+)")
_REFERENCE = re.compile(
    r"(?P<editable>(-e|--editable)[\s=]*)?"
    r"((?P<name>[\w.-]+)\s*(?P<extras>\[[^]]*\])?\s*@\s*)?"
    r"(?P<target>.+?)(?P<last_extras>\[[^]]*\])?(?P<rest>\s*;\s.*|\s+;.*|\s+--hash.*)?"
)
_PATH = re.compile(r"file:|[.~/]|[\w .-]+/|[\w.+-]+\.(whl|zip|tar\.gz)$")
_URL = re.compile(r"[\w+]+://")
_FIXED_URL = re.compile(r"--hash|#sha256=|@[0-9a-f]{40}\b")


@dataclass(frozen=True)
class Line:
    text: str
    """It means the same from any folder."""
    path: Path | None = None
    """The folder or archive of a local requirement."""
    changeable: bool = False
    """It is local, or a URL that no hash or commit fixes."""

    @property
    def requirement(self) -> "Requirement | None":
        """None for an option, and for a path or URL that is given without a name."""
        from packaging.requirements import InvalidRequirement, Requirement

        try:
            return Requirement(self.text.removeprefix("-e ").partition(" --hash")[0])
        except InvalidRequirement:
            return None


def read(file: Path, _including: tuple[Path, ...] = ()) -> list[Line]:
    """With the lines of the files that it includes."""
    if file in _including:
        raise Unmeasurable(f"{file.name} includes itself")
    try:
        content = file.read_text("utf-8-sig")
    except (OSError, ValueError) as error:
        raise Unmeasurable(f"{file}: {getattr(error, 'strerror', 'not UTF-8')}") from error
    # Pins are long and have no comments, and this pattern is slow.
    if "#" in content:
        content = re.sub(r"(?m)(^|[ \t])#.*", "", content)
    lines = []
    for raw in content.replace("\\\n", " ").splitlines():
        option = _OPTION_WITH_PATH.fullmatch(text := raw.strip())
        if option and not _URL.match(option["to"]):
            target = (file.parent / option["to"]).resolve()
            if option[1] in ("-r", "--requirement"):
                lines += read(target, (*_including, file))
            else:
                lines.append(Line(f"{option[1]} {target.as_uri()}"))
        elif text:
            lines.append(parse(text, file.parent))
    return lines


def parse(text: str, folder: Path) -> Line:
    """A relative path starts from `folder`."""
    found = _REFERENCE.fullmatch(text)
    if not found or found["target"].startswith("-"):
        return Line(text)
    target = re.sub(r"^(file:/*)?\$\{PROJECT_ROOT\}", ".", found["target"].strip("'\""))
    if not (_PATH.match(target) or (found["editable"] and not _URL.match(target))):
        return Line(text, changeable=bool(_URL.match(target)) and not _FIXED_URL.search(text))
    fragment = ""
    if target.startswith("file:"):
        url = urlsplit(target)
        host = "" if url.netloc == "localhost" else url.netloc
        target, fragment = unquote(host + url.path), url.fragment and f"#{url.fragment}"
    path = (folder / Path(target).expanduser()).resolve()
    extras, location = found["extras"] or found["last_extras"] or "", path.as_uri() + fragment
    spelled = f"{found['name']}{extras} @ {location}" if found["name"] else location + extras
    editable, rest = "-e " * bool(found["editable"]), (found["rest"] or "").strip()
    return Line(f"{editable}{spelled} {rest}".strip(), path, changeable=True)


def with_name(line: Line, name: str) -> Line:
    """For a path or URL that has none."""
    found = _REFERENCE.fullmatch(line.text)
    assert found
    editable, extras = "-e " * bool(found["editable"]), found["last_extras"] or ""
    text = f"{editable}{name}{extras} @ {found['target']}{found['rest'] or ''}"
    return Line(text, line.path, line.changeable)


def as_text(lines: list[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)
