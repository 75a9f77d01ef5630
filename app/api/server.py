"""The FastAPI application, and serving it."""

import os
import signal
import socket
import sys
from collections.abc import Sequence
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI

from agents.agent import Agent
from app.api import health, jobs, results, site
from app.api.problems import Problem, answer_with_problems
from app.jobs.service import Service, open_service
from app.settings import Settings
from domain.errors import ShowtellError
from graph.wiring import AGENTS

_SHUTDOWN_S = 5


def create_app(service: Service) -> FastAPI:
    # The interactive docs are off because they load their scripts from another host.
    app = FastAPI(title="Showtell", version=version("showtell"), docs_url=None, redoc_url=None)
    app.state.service = service
    for routes in (jobs.router, results.router, health.router, site.router):
        app.include_router(routes)
    app.mount("/web", site.PageFiles())
    answer_with_problems(app)
    app.openapi()["components"]["schemas"]["Problem"] = Problem.model_json_schema(mode="serialization")
    return app


def serve(settings: Settings, host: str, port: int, agents: Sequence[Agent] = AGENTS) -> None:
    # Uvicorn raises SIGTERM again once it has stopped. As an exception, it lets the worker hand its jobs back.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _listen(host, port) as listener, open_service(settings, agents=agents) as service:
        config = uvicorn.Config(create_app(service), timeout_graceful_shutdown=_SHUTDOWN_S)
        shown = f"[{host}]" if ":" in host else host
        print(f"Showtell is listening on http://{shown}:{listener.getsockname()[1]}", file=sys.stderr)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    """Before the worker starts, which would take jobs only to drop them."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise ShowtellError("cannot_listen", f"Port {port} on {host} cannot be used: {cause}.") from error
