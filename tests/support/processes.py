"""Showtell's servers and commands, each in a process of its own, as users run them."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support import launcher
from tests.support.forks import fork

SHOWTELL = str(Path(sys.executable).with_name("showtell"))
AGENT_NAMES = ("topic_identifier", "moment_extractor", "correlator", "synthesizer")
COMMAND_TIMEOUT_S = 300
SMALL_WRITER = "HuggingFaceTB/SmolLM2-135M-Instruct"  # `make test` downloads it in place of the default writer.
SMALL_ENTAILMENT = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"  # For tests that are not about its verdicts.
_FULL_MODE_SETTINGS = {"llm_model", "llm_agent_models", "vision_model", "writer_model"}

# Each test process has its own range of ports. All are below those that the system gives to outgoing connections, so
# a port is still free when its server restarts.
_FIRST_PORT = 10_000 + os.getpid() % 40 * 500
_PORTS = cycle(range(_FIRST_PORT, _FIRST_PORT + 500))


def environment(data, **settings):
    """Return the variables for these settings. Of the developer's settings, only the models' location is kept.

    The mode is quick unless the settings name a model, and the models for speech, writing and entailment are small.
    """
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("SHOWTELL_", "OTEL_", "AWS_")) or name.startswith("SHOWTELL_MODEL_")
    }
    mode = "full" if _FULL_MODE_SETTINGS & settings.keys() else "quick"
    small_models = {"whisper_model": "base", "writer_model": SMALL_WRITER, "entailment_model": SMALL_ENTAILMENT}
    settings = {"data_dir": data, "mode": mode, **small_models, **settings}
    return inherited | {f"SHOWTELL_{name.upper()}": str(value) for name, value in settings.items()}


def showtell(data, *arguments, env=None, **settings):
    """Run a command on a data folder, and return a subprocess.CompletedProcess.

    The process is a fork. With `env` it is the installed program instead, since some variables act only at start-up.
    """
    arguments = [str(argument) for argument in arguments]
    variables = environment(data, **settings)
    if env is not None:
        command = [SHOWTELL, *arguments]
        return subprocess.run(command, env=variables | env, capture_output=True, text=True, timeout=COMMAND_TIMEOUT_S)
    with tempfile.TemporaryDirectory() as folder:
        stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
        process = fork(launcher.run_command, arguments, variables, stdout, stderr)
        process.join(COMMAND_TIMEOUT_S)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(arguments, COMMAND_TIMEOUT_S)
        return subprocess.CompletedProcess(arguments, process.exitcode, stdout.read_text(), stderr.read_text())


def json_lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def wait_until(condition, seconds=120, max_pause_s=0.03):
    """Poll `condition` until it returns a true value, and return that. The pauses grow up to `max_pause_s`."""
    deadline = time.monotonic() + seconds
    pause_s = 0.03
    while not (result := condition()):
        assert time.monotonic() < deadline, f"The condition did not hold within {seconds} s."
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.2, max_pause_s)
    return result


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port():
    while True:
        port = next(_PORTS)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def status_and_code(response):
    """Check that a response is an RFC 9457 problem, and return its status and error code."""
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]


class Server:
    """`serve` or `worker` in a fresh interpreter, with a client for it. It can be started again after it has ended."""

    def __init__(self, folder, role="serve", switches=None, env=None, **settings):
        self.data = folder / "data"
        self.log_file = folder / f"{role}.log"
        self.settings = settings
        self.port = free_port()
        self.process = None
        self.wrapper = []  # A command, such as nsenter, that runs the server.
        # By default both sides drop an idle connection after 5 s, so a request at that moment would be lost.
        limits = httpx.Limits(keepalive_expiry=2)
        self.http = httpx.Client(base_url=f"http://127.0.0.1:{self.port}", timeout=60, limits=limits, trust_env=False)
        self._role = role
        self._env = env or {}
        self._switches = switches or folder / "switches"
        self._switches.mkdir(exist_ok=True)
        (self._switches / "calls").touch()

    def launch(self):
        """Start the process without waiting for it to be ready."""
        arguments = [self._role, str(self.port), str(self._switches)]
        self.log_file.touch()
        self.process = self._start(arguments, environment(self.data, **self.settings) | self._env)

    def _start(self, arguments, env):
        with self.log_file.open("a") as log:
            return psutil.Popen([*self.wrapper, sys.executable, launcher.__file__, *arguments], env=env, stderr=log)

    def __enter__(self):
        self.launch()
        wait_until(self.is_ready)
        return self

    def __exit__(self, failure=None, *_):
        if self.process:
            with suppress(psutil.NoSuchProcess):
                self.process.kill()
            self.process.wait()
            if failure:
                print(self.log_file.read_text()[-6000:], file=sys.stderr)

    def is_ready(self):
        assert self.process.poll() is None, self.log_file.read_text()[-3000:]
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").is_success

    def logged(self, event=None, **fields):
        """Return the log records of this event that have these fields."""
        whole_lines = self.log_file.read_text().split("\n")[:-1]  # The server may be writing the last one.
        records = (json.loads(line) for line in whole_lines if line.startswith("{"))
        return [record for record in records if event in (None, record["event"]) and fields.items() <= record.items()]

    def post(self, path, name=None, captions=None, uncached=False, key=None, **fields):
        """Upload a file and return the response. With `uncached`, random padding makes an MP4 miss the stage cache."""
        padding = b"\0\0\0\x18free" + os.urandom(16) if uncached else b""
        files = {"file": (name or path.name, path.read_bytes() + padding)}
        if captions:
            files["captions"] = (captions.name, captions.read_bytes())
        return self.http.post("/v1/jobs", files=files, data=fields, headers={"Idempotency-Key": key} if key else {})

    def upload(self, path, **more):
        """Upload a file that must be accepted, and return the route of its job."""
        response = self.post(path, **more)
        assert response.status_code == 202, response.text
        return response.headers["location"]

    def get(self, route):
        return self.http.get(route).raise_for_status().json()

    def finished(self, route):
        """Wait for a job to end, and return it. Polling slows down, since it takes CPU time from the job."""

        def ended_job():
            job = self.get(route)
            return None if job["status"] in ("queued", "running") else job

        return wait_until(ended_job, max_pause_s=0.15)

    def report(self, route):
        """Wait for a job to end, and return its report."""
        self.finished(route)
        return self.get(f"{route}/report")

    def steps(self, route, attempt=1):
        """Return the steps that one attempt of a job has ended, by name."""
        return {step["name"]: step for step in self.get(f"{route}/steps")["items"] if step["attempt"] == attempt}

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return next(s.value for family in families for s in family.samples if (s.name, s.labels) == (name, labels))

    def calls(self):
        """Return the names of the agents that have been called, in order."""
        return (self._switches / "calls").read_text().split()

    def decoder(self):
        """Return the child process that decodes media and holds the models."""
        return max(self.process.children(), key=lambda child: child.memory_info().rss)

    @contextmanager
    def switch(self, action, *agents):
        """Make these agents "hold", "fail" or "kill" their process, or "starve" the "writer" of memory.

        Yield a function that ends this early.
        """
        files = [self._switches / f"{action}-{agent}" for agent in agents]

        def release():
            for file in files:
                file.unlink(missing_ok=True)

        for file in files:
            file.touch()
        try:
            yield release
        finally:
            release()


class ForkedServer(Server):
    """A server that starts quickly, because it is a fork. Use it unless the test is about starting or stopping."""

    def _start(self, arguments, env):
        return _ForkedProcess(fork(launcher.run_server, arguments, env, stdout=self.log_file, stderr=self.log_file))


class _ForkedProcess(psutil.Process):
    """Gives a multiprocessing.Process the methods of psutil.Popen."""

    def __init__(self, fork):
        super().__init__(fork.pid)
        self._fork = fork

    def poll(self):
        return self._fork.exitcode

    def wait(self, timeout=None):
        self._fork.join(timeout)
        return self._fork.exitcode
