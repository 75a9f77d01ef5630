"""What is worked out from a model's file is kept, for as long as that file stays the same."""

from inference.derived_files import derive_once


def test_a_result_is_kept_until_its_model_or_its_format_changes(tmp_path):
    (model := tmp_path / "model").write_bytes(b"one")
    assert derive_once(model, "a", lambda file: file.read_bytes().upper(), tmp_path) == b"ONE"
    assert derive_once(model, "a", lambda _: b"again", tmp_path) == b"ONE"
    assert derive_once(model, "b", lambda _: b"other", tmp_path) == b"other"
    model.write_bytes(b"three")
    assert derive_once(model, "a", lambda file: file.read_bytes().upper(), tmp_path) == b"THREE"


def test_a_folder_that_cannot_be_written_only_costs_time(tmp_path):
    (model := tmp_path / "model").write_bytes(b"one")
    assert derive_once(model, "a", lambda _: b"result", cache_folder=model) == b"result"
