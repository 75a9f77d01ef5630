"""Showtell in processes of its own, as users run it."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

SHOWTELL = str(Path(sys.executable).with_name("showtell"))
AGENT_NAMES = ("topic_identifier", "moment_extractor", "correlator", "synthesizer")


def environment(data, **settings):
    """Of the developer's own settings, only where the models are is kept."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("SHOWTELL_") or k.startswith("SHOWTELL_MODEL_")}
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


class Server:
    def __init__(self, folder, **settings):
        self.data, self._switches, self._settings = folder / "data", folder / "switches", settings
        self._switches.mkdir(exist_ok=True)
        (self._switches / "calls").touch()

    def __enter__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        command = [sys.executable, Path(__file__).with_name("launcher.py"), str(self.port), self._switches]
        self.process = psutil.Popen(command, env=environment(self.data, **self._settings), stdout=subprocess.DEVNULL)
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=60, trust_env=False)
        until(self._answers)
        return self

    def __exit__(self, *_):
        self.http.close()
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, "the server exited"
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").is_success

    def post(self, path, name=None, captions=None, anew=False, **fields):
        """With `anew`, an MP4 gets a box of padding that makes it a file that was never analysed."""
        padding = b"\0\0\0\x18free" + os.urandom(16) if anew else b""
        files = {"file": (name or path.name, path.read_bytes() + padding)}
        files |= {"captions": (captions.name, captions.read_bytes())} if captions else {}
        return self.http.post("/v1/jobs", files=files, data=fields)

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
        for file in files:
            file.touch()
        try:
            yield
        finally:
            for file in files:
                file.unlink()
