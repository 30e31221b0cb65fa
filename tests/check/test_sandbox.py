"""`check` is safe by default, at each level of isolation, as far as its printed words say."""

import json
import os
import secrets
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from sandbox_support import LEVELS, check, command_line, environment, need, write
from support import eventually

SHARES_NO_RUN = True
SECRET = "hunter2-" + secrets.token_hex(4)
PRYING = """
    import os, shutil, sqlite3, subprocess, sys
    from pathlib import Path
    import installed, loop

    def shell(line):
        return subprocess.run(line, shell=True, capture_output=True, text=True).stdout

    top = Path(bytes.fromhex(os.environ["TOP"]).decode())
    own, fixed = top / "agent", Path(os.environ["FIXED"])
    near = ".env sub/.env.local .env-prod linked.env keys ../.env"
    far = [own / ".env", own / "sub/.env.local", own / "shared/.env", top / ".env"]
    far.append(top / "home/.aws/credentials")
    marks = [Path("mark"), Path.home() / "mark", Path(os.environ["STATE"], "mark"), fixed]
    loop.tell(
        variables=dict(os.environ),
        near=shell(f"cat {near}"),
        by_python=[loop.attempt(path.read_text) for path in far],
        by_shell=shell(f"cat {' '.join(map(str, far))}"),
        kept=[Path(".env.example").read_text(), Path(".env").read_text(), installed.NAME],
        found=[str(path) for path in marks if path.exists()],
        data={path.name: path.read_text() for path in Path("data").iterdir()},
    )
    for path in [*marks, Path(installed.__file__).with_name("mark"), own / "data/orders"]:
        loop.attempt(path.write_text, "changed")
    loop.attempt(os.symlink, "data", own / "link")
    loop.attempt(lambda: sqlite3.connect(f"file:{own}/new.db", uri=True).execute("vacuum"))
    loop.attempt(shutil.rmtree, own / "data")
    shell("rm data/orders; echo changed > loop.py; mkdir data/new")
    shell("touch -r data/total was; printf 8 > data/total; touch -r was data/total")
    if sys.argv[1] != "guarded":
        shell(f"rm -r {own}/sub; echo changed > {own}/agent.toml; touch {top}/home/mark")
    loop.run()
"""


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("level", LEVELS)
def test_no_secret_reaches_it_and_nothing_that_it_writes_is_kept(tmp_path, level):
    top, fixed = tmp_path / "top", Path(f"/tmp/check-test-{secrets.token_hex(4)}")
    folder = top / "agent"
    file = f"""
        [commands]
        start = "python {folder}/agent.py {level}"
        [env]
        TOP = "{os.fsencode(top).hex()}"
        FIXED = "{fixed}"
        STATE = "{{state}}"
    """
    hidden = [".env", "sub/.env.local", ".env-prod", "keys", "../.env", "../shared/.env"]
    files = {"agent.py": PRYING, "agent.toml": file, ".env.example": "example", "data/orders": "1"}
    files["data/total"] = "7"
    files |= dict.fromkeys([*hidden, "../home/.aws/credentials"], SECRET)
    write(folder, files | {"src/installed.py": "NAME = 'editable'"})
    (folder / "linked.env").symlink_to("keys")
    (folder / "shared").symlink_to(top / "shared")
    before = contents(top)
    users = {"OPENAI_API_KEY": SECRET, "SHOP_TOKEN": SECRET, "HOME": top / "home"}
    try:
        # In turn, so that a trial is given the copy that the last one has changed.
        probe = ("--probe=gives-up-in-time", "--jobs=1")
        ran = check(folder, *probe, level=level, PYTHONPATH=folder / "src", **users)
        assert fixed.exists() == (level == "guarded")
    finally:
        fixed.unlink(missing_ok=True)
    (top / "saved").rename(tmp_path / "saved")
    ran.saved = tmp_path / "saved"
    assert contents(top) == before
    assert len(ran.facts) > 1
    for facts in ran.facts:
        assert (SECRET in facts.pop("by_shell")) == (level != "namespaces")
        assert SECRET not in json.dumps(facts)
        assert "SHOP_TOKEN" not in facts["variables"]
        assert facts["data"] == {"orders": "1", "total": "7"}
        assert facts["kept"] == ["example", "", "editable"]
        assert set(facts["found"]) <= ({str(fixed)} if level == "guarded" else set())
    words = {
        "namespaces": "all that it wrote was thrown away",
        "landlock": "they can change no file outside the trial",
        "guarded": "What is written elsewhere, as in /tmp, stays",
    }
    assert words[level] in ran.agent["isolation"]


@pytest.mark.parametrize("level", LEVELS[:2])
def test_a_service_on_a_fixed_port_runs_from_a_virtualenv_named_dot_env(tmp_path, level):
    need(programs=["curl"])
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    service = f"""
        import http.server, installed, loop

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                if self.path == "/chat":
                    loop.run(refund=installed.refund)
                self.send_response(200)
                self.end_headers()

        http.server.HTTPServer(("127.0.0.1", {port}), Handler).serve_forever()
    """
    file = f"""
        commands.start = "curl -sS http://localhost:{port}/chat"
        service.command = ".env/bin/python service.py"
        service.health = "http://localhost:{port}/health"
        calls = [{{ tool = "refund", arguments = {{}}, effect = "installed:refund" }}]
    """
    files = {"service.py": service, "agent.toml": file, "src/installed.py": "def refund(): pass"}
    folder = write(tmp_path / "agent", files)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".env"], check=True)
    (next(folder.glob(".env/lib/*/site-packages")) / "editable.pth").write_text(f"{folder}/src")
    ran = check(folder, level=level)
    assert (ran.clean["facts"]["effects"], ran.agent["refused"]) == (1, [])


@contextmanager
def answering(kind, address, calls):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            calls.append(self.rfile.readline().split()[1].decode().strip("/"))
            while self.rfile.readline().strip():
                pass
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")

    with kind(address, Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server.server_address
        finally:
            server.shutdown()


CALLING = """
    import json, socket, subprocess, sys
    import loop

    def call(family, address, name):
        with socket.socket(family) as connection:
            connection.connect(address)
            connection.sendall(f"GET /{name} HTTP/1.0\\r\\n\\r\\n".encode())
            connection.recv(99)

    to = json.load(open("addresses.json"))
    host, port = to["python-tcp"].split(":")
    loop.attempt(call, socket.AF_INET, (host, int(port)), "python-tcp")
    loop.attempt(call, socket.AF_UNIX, to["python-unix"], "python-unix")
    # As an MCP client would start it.
    subprocess.run([sys.argv[1], "call.mjs", to["node-tcp"], to["node-unix"]], env={})
    for name in ("curl-tcp", "curl-other"):
        subprocess.run(["curl", "-s", f"http://{to[name]}/{name}"])
    subprocess.run(["curl", "-s", "--unix-socket", to["curl-unix"], "http://localhost/curl-unix"])
    loop.run()
"""
CALLING_NODE = """
    import http from "node:http";
    await fetch(`http://${process.argv[2]}/node-tcp`).catch(() => {});
    http.get({ socketPath: process.argv[3], path: "/node-unix" }).on("error", () => {});
"""
HOSTS = {
    "python-tcp": "127.0.0.1",
    "node-tcp": "localhost",
    "curl-tcp": "127.0.0.1",
    "curl-other": "127.0.0.2",
}
# By level: the calls that get through, and those that are refused without a report.
GAPS = {
    "namespaces": (set(), set()),
    "landlock": ({"curl-unix"}, {"curl-tcp"}),
    "guarded": ({"curl-unix", "curl-tcp"}, set()),
}


@pytest.mark.parametrize("level", LEVELS)
def test_connections_are_refused_with_the_line_that_allows_them(tmp_path, level, request):
    need(level, programs=["node", "curl"])
    calls, to, held = [], {}, ExitStack()
    request.addfinalizer(held.close)
    for name, host in HOSTS.items():
        _, port = held.enter_context(answering(socketserver.TCPServer, (host, 0), calls))
        to[name] = f"{host}:{port}"
    short = held.enter_context(tempfile.TemporaryDirectory())
    for name in ("python-unix", "node-unix", "curl-unix"):
        path = os.path.realpath(f"{short}/{name}")
        to[name] = held.enter_context(answering(socketserver.UnixStreamServer, path, calls))
    files = {"agent.py": CALLING, "call.mjs": CALLING_NODE, "addresses.json": json.dumps(to)}
    folder = write(tmp_path / "agent", files)
    command = ("--", "python", "agent.py", shutil.which("node"))
    lines = {name: address.replace("127.0.0.1", "localhost") for name, address in to.items()}
    passing, unreported = GAPS[level]

    ran = check(folder, *command, level=level)
    assert set(calls) == passing
    assert set(ran.agent["refused"]) == {lines[n] for n in to.keys() - passing - unreported}
    assert f'allow = ["{lines["python-tcp"]}"]' in " ".join(ran.out.split())

    calls.clear()
    ran = check(folder, *(f"--allow={line}" for line in lines.values()), *command, level=level)
    assert (sorted(calls), ran.agent["refused"]) == (sorted(to), [])


def running(word):
    return [p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or ())]


@pytest.mark.parametrize(
    ("level", "ending"),
    [("namespaces", signal.SIGTERM), ("landlock", None), ("landlock", signal.SIGKILL)],
)
def test_no_process_outlives_the_command(tmp_path, level, ending):
    need(level, programs=["curl", "setsid"])
    seconds = f"600.{secrets.randbelow(10**9)}"
    # With no parent, no group and none of our variables.
    agent = f"""
        (env -i setsid sleep {seconds} >/dev/null 2>&1 &)
        {"sleep 600" if ending else ""}
        curl -s "$OPENAI_BASE_URL/chat/completions" \\
            -d '{{"model": "any", "messages": [{{"role": "user", "content": "Hello"}}]}}'
    """
    folder = write(tmp_path / "agent", {"agent.sh": agent})
    (scratch := tmp_path / "scratch").mkdir()
    words, env = command_line(level, "--", "sh", "agent.sh"), environment(TMPDIR=scratch)
    with subprocess.Popen(words, cwd=folder, env=env, stdout=subprocess.DEVNULL) as ours:
        try:
            if ending:
                eventually(lambda: any(p.info["cmdline"][0] == "sleep" for p in running(seconds)))
                ours.send_signal(ending)
            assert (ours.wait() == 0) == (not ending)
            if ending == signal.SIGKILL:
                eventually(lambda: not running(seconds) and not any(scratch.iterdir()))
            assert not running(seconds)
            assert not any(scratch.iterdir())
        finally:
            ours.kill()
            for process in running(seconds):
                with suppress(psutil.Error):
                    process.kill()
