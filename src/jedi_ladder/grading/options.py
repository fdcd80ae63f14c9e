"""Read the options of a multiple-choice prompt, and which of them a sentence chooses."""

import re
from collections.abc import Mapping
from string import ascii_uppercase

from jedi_ladder.grading.markup import plain_math
from jedi_ladder.grading.numbers import read_number
from jedi_ladder.grading.statements import LONGEST, Statement, sentences
from jedi_ladder.grading.values import read_value

Options = Mapping[str, str]

_LABEL = r"(?:[(\[]([A-Za-z])[)\]]|([A-Za-z])(?:\)|[.:](?=\s)))"
_LAYOUTS = [re.compile(rf"^[ \t*-]{{0,8}}{_LABEL}", re.M), re.compile(rf"(?<!\S){_LABEL}")]
_FILLER = re.compile(
    r"(?:(?:the|options?|choices?|letter|either|both|therefore|thus|actually|clearly|probably|likely|most)\b"
    r"|[\s,:\"'{])*",
    re.I,
)
# "A" and "I" are also words, and so is any small letter that runs on into a sentence or a formula.
_LETTER = re.compile(
    r"""[(\[][ ]?([A-Za-z])[ ]?(?:[)\]]|$)
    | ([B-HJ-Z])(?![\w'^/+-]|[ ]?=|\.\w) | ([A-Z])(?=/[A-Z]\b)
    | ([AI])(?=[ ](?:[^a-z=]|(?:is|or|and|because|since|as)\b))
    | ([A-Za-z])(?=[ ]?(?:$|[),:;}"]|\.(?!\w))|[ ](?:or|and)[ ])""",
    re.X,
)
_ALSO = re.compile(
    r"\)?(?:,? (?:or|and|&)|,(?! \(?[A-Z]\)? is )|/| (?=\())"
    r"(?: maybe| possibly| perhaps)? ?(?:option |choice )?"
)
_OR_LATER = re.compile(r"\bor (?:option )?\(?([A-Z])\)")
_MENTION = re.compile(
    r"(?<![\w)])\(([A-Z])\)|\b(?:[Oo]ption|[Cc]hoice|[Aa]nswer|choose|pick|select|go with) \(?([A-Z])\b"
    r"|(?:\bis|\bbe|'s|:|\bto|\bSo,?) ([A-Z])(?=[.)]|,? *$)|\b([A-Z]) is (?:the )?(?:correct|right|best)"
)
_DENIAL = re.compile(r"\b(?:not|incorrect|wrong|neither|none|eliminated?|ruled? out|cannot)\b|n't", re.I)


def read_options(prompt: str) -> Options:
    """The last list labelled A, B, C and so on, one option to a line or all in one line."""
    for layout in _LAYOUTS:
        lists: list[list[re.Match[str]]] = [[]]
        for label in layout.finditer(prompt):
            index = ascii_uppercase.index((label[1] or label[2]).upper())
            if index == 0:
                lists.append([label])
            elif index == len(lists[-1]):
                lists[-1].append(label)
        for labels in reversed(lists):
            if len(labels) > 1:
                ends = [label.start() for label in labels[1:]] + [len(prompt)]
                texts = (prompt[label.end() : end] for label, end in zip(labels, ends, strict=True))
                firsts = (text.strip()[:LONGEST].partition("\n")[0] for text in texts)
                return dict(zip(ascii_uppercase, firsts, strict=False))
    return {}


def _wording(text: str) -> str:
    tokens = re.findall(r"-?\d+(?:[.,/]\d+)*|\w+|[-+*/^<>=]", plain_math(text).casefold())
    return " ".join(str(read_number(token) or token) for token in tokens if token not in ("the", "an"))


def _by_words(text: str, options: Options, *, whole: bool) -> list[str]:
    """The options whose words are `text`, or else are found in it."""
    said = _wording(text)
    wordings = {letter: words for letter, option in options.items() if (words := _wording(option))}
    same = [
        letter for letter, words in wordings.items() if words.removeprefix("a ") == said.removeprefix("a ")
    ]
    if same or whole:
        return same[:1]
    if read_number(said):
        return [
            letter for letter, words in wordings.items() if re.fullmatch(rf"{re.escape(said)} \D+", words)
        ]
    # A bare number counts only as the sentence's result, not as a step of its working.
    result = read_value(Statement(text, "closing"), symbolic=False)
    found = {
        letter: words
        for letter, words in wordings.items()
        if f" {words} " in f" {said} "
        and (words == _wording(result or "") if read_number(words) else words[1:])
    }
    return [
        letter
        for letter, words in found.items()
        if not any(words != other and words in other for other in found.values())
        and not _DENIAL.search(
            " ".join(f" {said} ".split(f" {words} ")[0].split()[-3:]).replace("n t", "n't")
        )
        and not re.search(rf"{re.escape(words)} (?:is|are) (?:not|incorrect|wrong)", said)
    ]


def _leading_letters(text: str) -> list[str]:
    letters = []
    position = 0
    while letter := _LETTER.match(text, position):
        letters.append(letter[letter.lastindex or 0].upper())
        also = _ALSO.match(text, letter.end())
        if not also:
            break
        position = also.end()
    return letters + _OR_LATER.findall(sentences(text)[0]) if letters else []


def _mentioned_letters(text: str) -> list[str]:
    clauses = re.split(r";|,? (?:but|while|so|whereas)\b|, (?=not\b)", text)
    mentions = (
        match for clause in clauses if not _DENIAL.search(clause) for match in _MENTION.finditer(clause)
    )
    return [match[match.lastindex or 0] for match in mentions]


def read_choice(statement: Statement, options: Options) -> str | None:
    """The chosen letter. Several letters come back as "B, D", so that a hedge cannot match one of them."""
    sentence = plain_math(statement.text)
    text = _FILLER.sub("", sentence, count=1)
    letters = _leading_letters(text)
    # With no marker before it, a letter has to stand apart as a label does: "B vitamins" chooses nothing.
    if statement.form == "closing" and re.match(
        r"\w (?!or |and )\w|\(?\w\)? (?:is|are) (?:not|inc|wrong)", text
    ):
        letters = []
    # An option's own words may begin like a label: "E. coli", "I and II", "(a) 5 m, (b) 2 s".
    if letters and not re.match(r"\([A-Z]\)|\W*\w\W*$", text):
        letters = _by_words(text, options, whole=True) or letters
    letters = letters or _mentioned_letters(sentence) or _by_words(text, options, whole=False)
    return ", ".join(sorted({letter for letter in letters if letter in options or not options})) or None
