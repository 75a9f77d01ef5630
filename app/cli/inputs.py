"""Which recordings the command line names, and which captions belong to each."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from domain.errors import BadInput
from domain.recording import CAPTION_SUFFIXES, is_captions

_MEDIA = """
3gp aac ac3 aif aiff amr asf avi caf dv flac flv h264 m2ts m4a m4b m4v mka mkv mov mp3 mp4 mpeg mpg mts mxf oga ogg ogv
opus ts vob wav webm wma wmv
"""
_MEDIA_SUFFIXES = {f".{suffix}" for suffix in _MEDIA.split()}


class Input(NamedTuple):
    path: Path
    captions: Path | None


def find_inputs(paths: Sequence[Path], captions: Path | None) -> list[Input]:
    inputs = [found for path in paths for found in (_in_folder(path) if path.is_dir() else [_with_captions(path)])]
    if captions is None:
        return inputs
    if len(inputs) != 1:
        raise BadInput("invalid_request", "--captions takes one input. For several, put NAME.vtt beside each NAME.mp4.")
    return [Input(inputs[0].path, captions)]


def _with_captions(path: Path) -> Input:
    suffixes = [] if is_captions(path.name) else [case for s in CAPTION_SUFFIXES for case in (s, s.upper())]
    return Input(path, next((file for file in map(path.with_suffix, suffixes) if file.is_file()), None))


def _in_folder(folder: Path) -> Iterator[Input]:
    try:
        files = sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    except OSError as error:
        raise BadInput("file_unreadable", f"The folder {folder} cannot be read: {error.strerror}.") from error
    media = {file for file in files if file.suffix.lower() in _MEDIA_SUFFIXES}
    stems = {file.stem for file in media}
    # A caption file that bears a recording's name, as talk.srt or talk.de.vtt does, is no recording of its own.
    alone = {f for f in files if is_captions(f.name) and stems.isdisjoint((f.stem, f.stem.rpartition(".")[0]))}
    if not media and not alone:
        raise BadInput("nothing_to_analyze", f"The folder {folder} holds no video, audio or caption file.")
    return map(_with_captions, sorted(media | alone))
