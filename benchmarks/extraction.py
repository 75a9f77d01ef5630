"""How many fields `extract` gets right with the built-in writer, and how many absent ones it leaves null."""

import re
import tomllib
from pathlib import Path

from benchmarks.answers import library_of
from benchmarks.commands import ROOT, print_table


def extraction(data: Path) -> None:
    """The recordings are analysed in quick mode. Each wrong value is printed."""
    labels = tomllib.loads((ROOT / "benchmarks/fields.toml").read_text())
    files = [next(file for file in data.glob(f"data/*/{stem}.*") if file.suffix in (".mp4", ".vtt")) for stem in labels]
    rows = {}
    with library_of("fields", "full", ("quick", files)) as (library, ids):
        for stem, fields in labels.items():
            wanted = {name: field.pop("right", None) for name, field in fields.items()}
            result = library.extract(ids[stem], {"type": "object", "properties": fields}, None)
            wrong = [name for name in fields if not _is_right(result.data[name], wanted[name])]
            for name in wrong:
                print(f"{stem}, {name}: {result.data[name]!r} in place of {wanted[name]!r}", flush=True)
            present = [name for name in fields if wanted[name] is not None]
            absent = [name for name in fields if wanted[name] is None]
            rows[stem] = {
                label: f"{len(set(names) - set(wrong))} of {len(names)}"
                for label, names in (("right", present), ("left null", absent))
            } | {"seconds": result.usage.seconds}
    print_table("Extracted fields", rows)


def _is_right(value: object, wanted: object) -> bool:
    if isinstance(wanted, str):
        return value is not None and re.search(wanted, str(value), re.IGNORECASE) is not None
    return value == wanted
