"""Showtell in processes of its own, as users run it."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

SHOWTELL = str(Path(sys.executable).with_name("showtell"))
AGENT_NAMES = ("topic_identifier", "moment_extractor", "correlator", "synthesizer")
_PORTS = cycle(range(first := 10_000 + os.getpid() % 40 * 500, first + 500))  # Apart from tests running beside these.


def environment(data, **settings):
    """Of the developer's own settings, only where the models are is kept."""
    ours = ("SHOWTELL_", "OTEL_", "AWS_")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(ours) or k.startswith("SHOWTELL_MODEL_")}
    return kept | {f"SHOWTELL_{name.upper()}": str(value) for name, value in {"data_dir": data, **settings}.items()}


def showtell(data, *arguments, env=None, **settings):
    command = [SHOWTELL, *map(str, arguments)]
    env = environment(data, **settings) | (env or {})
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port():
    """Below those that the system gives to outgoing connections, so that it is still free after a restart."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_PORTS))):
            return port


def problem(answer):
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == answer.status_code
    return answer.status_code, answer.json()["code"]


class Server:
    """`serve` or `worker`. It can be started again after it has ended."""

    def __init__(self, folder, role="serve", switches=None, env=None, **settings):
        self.data, self._switches, self._log = folder / "data", switches or folder / "switches", folder / f"{role}.log"
        self._role, self._env, self.settings = role, env or {}, settings
        self._switches.mkdir(exist_ok=True)
        (self._switches / "calls").touch()
        self.port, self.process, self.wrapper = free_port(), None, []
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=60, trust_env=False)

    def launch(self):
        command = [sys.executable, Path(__file__).with_name("launcher.py"), self._role, str(self.port), self._switches]
        with self._log.open("a") as log:
            env = environment(self.data, **self.settings) | self._env
            self.process = psutil.Popen([*self.wrapper, *command], env=env, stderr=log)

    def __enter__(self):
        self.launch()
        until(self.is_ready)
        return self

    def __exit__(self, failure=None, *_):
        if self.process:
            with suppress(psutil.NoSuchProcess):
                self.process.kill()
            self.process.wait()
            if failure:
                print(self._log.read_text()[-6000:], file=sys.stderr)

    def is_ready(self):
        assert self.process.poll() is None, self._log.read_text()[-3000:]
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").is_success

    def logged(self, event=None, **fields):
        """Whole lines only: it may be writing one."""
        lines = (json.loads(line) for line in self._log.read_text().split("\n")[:-1] if line.startswith("{"))
        return [line for line in lines if event in (None, line["event"]) and fields.items() <= line.items()]

    def post(self, path, name=None, captions=None, anew=False, key=None, **fields):
        """With `anew`, an MP4 gets a box of padding that makes it a file that was never analysed."""
        padding = b"\0\0\0\x18free" + os.urandom(16) if anew else b""
        files = {"file": (name or path.name, path.read_bytes() + padding)}
        files |= {"captions": (captions.name, captions.read_bytes())} if captions else {}
        return self.http.post("/v1/jobs", files=files, data=fields, headers={"Idempotency-Key": key} if key else {})

    def upload(self, path, **more):
        """The job's route."""
        answer = self.post(path, **more)
        assert answer.status_code == 202, answer.text
        return answer.headers["location"]

    def get(self, route):
        return self.http.get(route).raise_for_status().json()

    def finished(self, route):
        return until(lambda: (job := self.get(route))["status"] not in ("queued", "running") and job)

    def report(self, route):
        self.finished(route)
        return self.get(f"{route}/report")

    def steps(self, route, attempt=1):
        return {step["name"]: step for step in self.get(f"{route}/steps")["items"] if step["attempt"] == attempt}

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return next(s.value for family in families for s in family.samples if (s.name, s.labels) == (name, labels))

    def calls(self):
        """The agents that were entered, in order."""
        return (self._switches / "calls").read_text().split()

    def decoder(self):
        """The child process that holds the models."""
        return max(self.process.children(), key=lambda child: child.memory_info().rss)

    @contextmanager
    def switch(self, what, *agents):
        files = [self._switches / f"{what}-{agent}" for agent in agents]

        def release():
            for file in files:
                file.unlink(missing_ok=True)

        for file in files:
            file.touch()
        try:
            yield release
        finally:
            release()
