import subprocess
import sys

from textblob.en import parser

from agents.text.languages.english.pos_tags import pos_tags

WHILE_IT_LOADS = """
import sys, threading
from agents.text.languages.english.pos_tags import _parser, pos_tags

lexicon = _parser().lexicon
threading.Thread(target=pos_tags, args=(["ready"],)).start()
while not dict.__len__(lexicon):
    pass
print(*pos_tags(["you", "write", "wisely"]), "nltk" in sys.modules)
"""


def test_a_second_thread_waits_for_the_whole_lexicon_and_nltk_is_not_imported():
    assert subprocess.check_output([sys.executable, "-c", WHILE_IT_LOADS], text=True) == "PRP VB RB False\n"


def test_the_tags_are_those_of_textblob():
    words = ["Yesterday", "Zorblax", "was", "frobnicating", "12", "widgets", "glumpily", "."]
    assert pos_tags(words) == [tag for _, tag in parser.find_tags(words)]
