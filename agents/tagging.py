"""English parts of speech."""


def tagged(words: list[str]) -> list[str]:
    """Penn Treebank tags. Each word gets its commonest, from a lexicon that needs no download."""
    from textblob.en import parser

    return [tag for _, tag in parser.find_tags(words)]
