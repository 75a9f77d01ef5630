"""Part-of-speech tagging for English."""

import threading
from functools import cache
from importlib.metadata import distribution
from importlib.util import module_from_spec, spec_from_file_location
from typing import Any

# The lexicon loads on first use. Without the lock, a second thread would use it while it is half loaded.
_lexicon_lock = threading.Lock()


def pos_tags(words: list[str]) -> list[str]:
    """Return the commonest Penn Treebank tag of each word, from a lexicon that needs no download."""
    with _lexicon_lock:
        return [tag for _, tag in _parser().find_tags(words)]


@cache
def _parser() -> Any:
    """Load TextBlob's tagger alone. Importing its package would import all of NLTK, which the tagger does not use."""
    files = distribution("textblob")
    spec = spec_from_file_location("textblob_tagger", str(files.locate_file("textblob/_text.py")))
    assert spec and spec.loader
    tagger = module_from_spec(spec)
    spec.loader.exec_module(tagger)
    lexicon = tagger.Lexicon(path=str(files.locate_file("textblob/en/en-lexicon.txt")))
    return tagger.Parser(lexicon=lexicon, language="en")
