"""What the product is timed against: any-agent, llmock, and plain imports."""

import subprocess
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from uv import find_uv_bin

from harness_compare import ROOT, cases, places
from harness_compare.agents import sandbox
from harness_compare.cases.kit import BALANCE_TASK
from harness_compare.catalog import environments, harnesses
from harness_compare.catalog.environments import Installation
from harness_compare.runner.slots import usable_cores
from maintenance.benchmark.timing import PRODUCT, wall_seconds
from shared import prompts
from shared.worker.main import ROOMY_FRAME

# It does not import with later releases of its dependencies.
PEER = ("any-agent[all]==1.18.0", "--exclude-newer", "2026-03-01")
LLMOCK = "llmock==0.2.2"
PEER_NAMES = {
    "openai-agents": "openai",
    "langgraph": "langchain",
    "adk": "google",
    "llamaindex": "llama_index",
    "smolagents": "smolagents",
}
_PEER_OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "OPENAI_AGENTS_DISABLE_TRACING": "1"}


def installed(name: str, *requirement: str) -> Path:
    """The interpreter of an environment that has it."""
    folder = places.cache() / f"benchmark-{name}"
    uv = [find_uv_bin(), "--quiet", "--no-config"]
    subprocess.run([*uv, "venv", "--no-project", "--allow-existing", folder], check=True)
    options = ["--python", str(folder), "--compile-bytecode"]
    subprocess.run([*uv, "pip", "install", *options, *requirement], check=True)
    return folder / "bin" / "python"


def peer_seconds(python: Path) -> float:
    """One tool call on each of the five, a process each, against our fake LLM."""
    script = Path(__file__).with_name("peer_agent.py")
    with (
        tempfile.TemporaryDirectory() as home,
        subprocess.Popen(
            [*PRODUCT, "serve"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server,
    ):
        try:
            assert server.stdout
            url = server.stdout.readline().split()[-1]
            return sum(
                wall_seconds(
                    [python, script, theirs, url, prompts.CLERK, BALANCE_TASK],
                    {**_scrubbed(ours, home)[1], **_PEER_OFFLINE},
                )
                for ours, theirs in PEER_NAMES.items()
            )
        finally:
            server.terminate()


def plain_import_seconds() -> float:
    """A fresh interpreter for each framework, importing what its two patterns import."""
    frameworks = [name for name, h in harnesses.discover().items() if not h.manifest.baseline]
    return sum(_import_seconds(name, "import {patterns}") for name in frameworks)


def least_import_seconds(names: Iterable[str]) -> float:
    """The imports that a run cannot do without, made as a run's hosts make them."""
    imports = "import gc, os; gc.disable(); import {patterns}{preload}; os._exit(0)"
    program = f"exec(compile({imports!r}, '', 'exec').replace(co_stacksize={ROOMY_FRAME}))"
    with ThreadPoolExecutor(usable_cores()) as pool:
        return sum(pool.map(partial(_import_seconds, program=program), names))


def _import_seconds(name: str, program: str) -> float:
    harness = harnesses.discover()[name]
    modules = [*(pattern.module for pattern in cases.patterns(cases.DEFAULT_PATTERNS)), "model"]
    patterns = ", ".join(f"{harness.folder.name}.{module}" for module in modules)
    preload = "".join(f", {module}" for module in harness.manifest.preload if ":" not in module)
    with tempfile.TemporaryDirectory() as home:
        python, env = _scrubbed(name, home)
        command = [python, "-c", program.format(patterns=patterns, preload=preload)]
        return wall_seconds(command, {**env, "PYTHONPATH": str(ROOT)})


def _scrubbed(name: str, home: str) -> tuple[Path, dict[str, str]]:
    harness = harnesses.discover()[name]
    environment = environments.pinned(harness)
    assert environment
    return environment.python, sandbox.variables(Installation(harness, environment), Path(home))
