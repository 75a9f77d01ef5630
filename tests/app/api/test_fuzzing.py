"""Schemathesis against the live server's own spec."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import ForkedServer


@pytest.mark.slow
def test_no_request_gets_a_5xx_or_an_answer_that_the_spec_does_not_describe(tmp_path, postgres, talk, captions):
    """It runs on PostgreSQL, which refuses more values than SQLite."""
    with ForkedServer(tmp_path, database_url=postgres.new_database()) as server:
        job = server.finished(server.upload(talk, captions=captions))["id"]
        other = server.finished(server.upload(captions))["id"]  # Random options may make a new analysis fail.
        # Most requests name a real job, so that they get past the lookup.
        (tmp_path / "schemathesis.toml").write_text(
            f'[dictionaries.jobs]\nvalues = ["{job}"]\n'
            '[parameters]\n"path.id" = { dictionary = "jobs", probability = 0.7 }\n'
            '[[operations]]\ninclude-method = "DELETE"\nparameters = { "path.id" = "none" }\n'
            f'[[operations]]\ninclude-path = "/v1/jobs/{{id}}/reanalyze"\nparameters = {{ "path.id" = "{other}" }}\n'
        )
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.http.base_url}/openapi.json"]
        command += ["--checks=not_a_server_error,status_code_conformance,response_schema_conformance"]
        command += ["--phases=coverage,fuzzing", "--max-examples=25", "--seed=1", "--generation-database=none"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert result.returncode == 0, result.stdout[-6000:]
        assert server.finished(f"/v1/jobs/{job}")["status"] == "succeeded"
