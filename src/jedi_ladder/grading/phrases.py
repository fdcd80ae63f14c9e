"""Decide whether a short sentence asserts an expected phrase."""

import re
import unicodedata

_TOKEN = re.compile(r"-?\d+(?:[.,:/]\d+)*|\w+(?:'t\b)?[+#]*|[^\w\s.!\"'“”$\\-]")
_TRUTH = {"yes": "true", "no": "false"}
_ARTICLES = frozenset({"a", "an", "the"})
_BREAKS = frozenset(",;:()—–")
_LINKS = frozenset(
    {"is", "are", "was", "were", "be", "been", "s", "it", "its", "has", "have", "had", "called", "named"}
    | {"in", "on", "at", "by", "of", "to", "as", "from", "for", "with", "that", "which", "who"}
    | {"because", "since", "so", "therefore", "thus", "actually", "indeed", "definitely", "probably"}
    | {"usually", "typically", "mostly", "mainly", "commonly", "means", "using", "="}
)
_DOUBT = re.compile(
    r"not|never|neither|nor|n't|\w+n't|than|unlike|except|instead|or|whether|if|wrong|incorrect"
)
_TURNS = frozenset({"but", "although", "though", "while", "whereas", "however"})
# "The liver, a large organ, makes bile" describes its answer. "A pear, a plum" is a list.
_DESCRIPTION = re.compile(r"^((?![Aa]n? )(?:(?! an? )[^,])+), an? (?:(?! or | and )[^,])+(?:,(?! an? )|$)")


def _tokens(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", re.sub(r"(?<=\b[A-Z])\.(?=[A-Z]\b)", "", text.replace("’", "'")))
    tokens = _TOKEN.findall("".join(char for char in letters if not unicodedata.combining(char)))
    return [token for token in tokens if token.casefold() not in _ARTICLES] or tokens


def _keys(tokens: list[str]) -> list[str]:
    return [_TRUTH.get(key, key) for key in map(str.casefold, tokens)]


def _clause(keys: list[str]) -> list[str]:
    """The words up to the first break."""
    return keys[: next((i for i, key in enumerate(keys) if key in _BREAKS or key in _TURNS), len(keys))]


def same_phrase(first: str, second: str) -> bool:
    """Equal but for case, accents, articles, quotes and commas. Yes is true, and no is false."""
    one, other = ([key for key in _keys(_tokens(text)) if key != ","] for text in (first, second))
    if not any(key.isalnum() for key in one + other):
        return first.split() == second.split() or (bool(one) and one == other)
    return [key for key in one if key not in "()"] == [key for key in other if key not in "()"]


def asserts(sentence: str, phrase: str, prompt: str = "") -> bool:
    """Whether `phrase` is a whole item of the sentence, and is not denied, doubted or one of several."""
    tokens = _tokens(_DESCRIPTION.sub(r"\1;", sentence))
    keys, wanted = _keys(tokens), _keys(_tokens(phrase))
    if not any(key.isalnum() for key in wanted):
        return False
    is_truth = wanted[0] in _TRUTH.values() and len(wanted) == 1
    asked = set(_keys(_tokens(prompt)))
    # A plural names the same thing, unless the question is about that very word.
    if (plural := f"{wanted[-1]}s") not in asked and len(plural) > 3 and wanted[-1].isalpha():
        keys = [wanted[-1] if key == plural else key for key in keys]
    # Words of the question may frame an answer, unless the answer is itself a choice among those words.
    frame = _LINKS if is_truth or asked.issuperset(wanted) else _LINKS | (asked - {"and", "or"} - _BREAKS)

    def borders(index: int, edge: int) -> bool:
        """Whether the token at `index` stands apart from the phrase, whose nearest token is at `edge`."""
        if not 0 <= index < len(keys) or keys[index] in frame or keys[index] in _BREAKS | _TURNS:
            return True
        stands_out = not tokens[edge].islower() and tokens[index].islower()
        return stands_out and not is_truth and keys[index] != "and"

    for start in range(len(keys)):
        end = start + len(wanted)
        if keys[start:end] != wanted or not (borders(start - 1, start) and borders(end, end - 1)):
            continue
        lead, rest = _clause(keys[:start][::-1]), _clause(keys[end:])
        earlier, later = keys[: start - len(lead)], _clause(keys[end + len(rest) + 1 :])
        if is_truth and not start and not rest:
            return "or" not in later[:1]
        doubted = any(map(_DOUBT.fullmatch, lead + rest[:2])) or "?" in keys[end : end + 1]
        conceded = earlier and earlier[-1] in _TURNS - {"but"}
        answered = (earlier[-1:] == [","] and not lead and not frame.intersection(earlier)) or (
            lead[-1:] in (["which"], ["who"]) or (is_truth and keys[0] in _TRUTH.values() and start)
        )
        alternative = "or" in later[:2] or (0 < len(later) < 3 and later[0] not in {*frame, "not"})
        if not (doubted or conceded or answered or (alternative and not rest and keys[end] == ",")):
            return True
    return False
