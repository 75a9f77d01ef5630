"""The real agents, each behind switches that a test works through files: launcher.py serve|worker PORT FOLDER."""

import os
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path


def switched(agent, folder):
    def run(*arguments):
        with (folder / "calls").open("a") as calls:
            print(agent.name, file=calls)
        while (folder / f"hold-{agent.name}").exists():
            time.sleep(0.02)
        if (folder / f"kill-{agent.name}").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        if (folder / f"fail-{agent.name}").exists():
            raise RuntimeError("a planted fault")
        return agent.run(*arguments)

    return replace(agent, run=run)


if __name__ == "__main__":
    from app.api.server import serve, work
    from app.settings import Settings
    from graph.wiring import AGENTS

    role, port, folder = sys.argv[1:]
    agents = [switched(agent, Path(folder)) for agent in AGENTS]
    {"serve": serve, "worker": work}[role](Settings(), "127.0.0.1", int(port), agents)
