"""Data folders as released versions left them: each with a finished job, a queued one, and one killed in its graph."""

import json
import tarfile
from collections import Counter
from pathlib import Path

import pytest

from tests.support.running import Server, until


@pytest.mark.parametrize("archive", sorted(Path(__file__).parents[1].glob("data/format-*")), ids=lambda path: path.name)
def test_an_upgrade_keeps_reports_and_strands_no_job(tmp_path, archive):
    with tarfile.open(archive) as packed:
        packed.extractall(tmp_path, filter="data")
    (stored,) = (json.loads(file.read_text()) for file in tmp_path.glob("data/jobs/*/report.json"))
    with Server(tmp_path) as server:
        jobs = [server.finished(f"/v1/jobs/{job['id']}") for job in server.get("/v1/jobs")["items"]]
        assert [(job["name"], job["status"], job["attempt"]) for job in jobs] == [
            (name, "succeeded", 1) for name in ("queued.vtt", "running.vtt", "finished.mp4")
        ]
        assert Counter(server.calls())["topic_identifier"] == 1  # The other's checkpoint was good.
        assert server.get(f"/v1/jobs/{stored['job_id']}/report") == stored
        assert all(server.http.get(frame["image"]).is_success for frame in stored["frames"])
        until(lambda: server.get(f"/v1/search?q=muscovado&job={stored['job_id']}")["items"])
