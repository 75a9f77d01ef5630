import json
import re
from pathlib import Path


def test_every_panel_asks_for_metrics_that_are_served(server, captions):
    server.finished(server.upload(captions))
    served = server.http.get("/metrics").text
    dashboard = json.loads((Path(__file__).parents[2] / "deploy/grafana/agents.json").read_text())
    for panel in dashboard["panels"]:
        queries = " ".join(target["expr"] for target in panel["targets"])
        names = set(re.findall(r"\b(?:agent|graph|stage|jobs|video)_\w+", queries)) - {"agent_name"}
        assert names, panel["title"]
        assert [name for name in names if not re.search(rf"^{name}[ {{]", served, re.M)] == []
