"""What all commands share: plain errors and a quick --help."""

import subprocess
import sys

import pytest

from tests.support.processes import showtell


@pytest.mark.parametrize(
    ("arguments", "settings", "code"),
    [
        (["serve", "--host", "0.0.0.0"], {}, "keys_needed"),
        (["serve"], {"worker_slots": "many"}, "invalid_settings"),
        (["serve"], {"database_url": "mysql://db/showtell"}, "invalid_settings"),
        (["serve"], {"storage_url": "/mnt/share"}, "invalid_settings"),
        (["worker"], {"worker_slots": 0}, "invalid_settings"),
        (["analyze", "a.mp4", "--language", "klingon"], {}, "invalid_request"),
        (["analyze", "a.mp4", "--mode", "slow"], {}, "invalid_request"),
    ],
)
def test_misuse_gets_one_plain_line(tmp_path, arguments, settings, code):
    result = showtell(tmp_path, *arguments, **settings)
    assert result.returncode == 2
    assert result.stderr.endswith(f"({code})\n")
    assert result.stderr.count("\n") == 1


def test_help_imports_no_model_or_graph_library(tmp_path):
    result = showtell(tmp_path, "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint(
        {"av", "ctranslate2", "cv2", "dbos", "langgraph", "numpy", "onnxruntime", "openvino", "torch"}
    )


OPEN_SERVICES = """
import sys
from app.cli.analyze import Settings, WorkerProcess, open_foreground_services

with open_foreground_services(Settings(data_dir=sys.argv[1]), WorkerProcess()):
    print(*sys.modules)
"""


def test_a_job_can_begin_before_the_graph_library_is_imported(tmp_path):
    imported = subprocess.check_output([sys.executable, "-c", OPEN_SERVICES, tmp_path], text=True).split()
    assert "dbos" in imported
    assert "langgraph" not in imported
