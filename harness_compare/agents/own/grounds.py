"""What all the trials of one check share."""

from dataclasses import dataclass

from harness_compare.agents.own.folder_copies import FolderCopies
from harness_compare.agents.own.forks import Forks
from harness_compare.agents.own.isolation import Isolation
from harness_compare.server.loopback import Server


@dataclass(frozen=True)
class Grounds:
    isolation: Isolation
    server: Server
    forks: Forks
    copies: FolderCopies
    frameworks: dict[str, str]
    """The package of each module that the clean run looks out for."""
    ports: tuple[int, int]
    """Of the service and the stand-in. In namespaces each trial has the same, and so the same
    environment, which an import may then read once for all."""
    hidden: list[str]
    """The files and sockets that were the user's own when the check began."""
