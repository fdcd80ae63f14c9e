"""Remove the Markdown and LaTeX that only dress an answer, and give each symbol one spelling."""

import re
import unicodedata

_EMPHASIS = re.compile(
    r"\*{2,}|`+|(?<![\w)}])(?<![\d)] )[*_]+(?=\S)|(?<=\d )[*_]+(?=[A-Za-z]{2})"
    r"|(?<=\S)[*_]+(?![\w({\\])(?! ?[\d(])"
)
_CLUTTER = re.compile(
    r"~~[^~]*~~|</?(?:[bisup]|em|strong|br|code)/?>|<\|\w+\|>|<(?=-?[\d.,]+>)|(?<=\d)>(?=\.?$)"
    r"|[\u2705\u2713\u2714\ufe0f\U0001f300-\U0001faff]"  # ticks and emoji
)
_STYLED = re.compile(
    r"\\(?:text(?:bf|it|rm|normal)?|math(?:rm|bf|it)|mbox|boxed|fbox|underline) ?\{([^{}]*)\}"
)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_SYMBOLS = str.maketrans(
    dict.fromkeys("−–‐‑", "-")
    | dict.fromkeys("€£¥₹¢", "")
    | {"×": r" \times ", "·": r" \cdot ", "÷": "/", "⁄": "/", "π": r"\pi ", "∞": r"\infty ", "±": r"\pm "}
    | {"≤": r" \le ", "≥": r" \ge ", "≠": r" \ne ", "∪": r" \cup ", "≈": r" \approx ", "√": "sqrt", "’": "'"}
)
_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\{,\}|,\\! ?", ","),
        (r"(\$[\d.]+)[kK]\b(?!\$)(?=\W*$| [a-z]{2})", r"\1 thousand"),
        (r"\\[dt]frac", r"\\frac"),
        (r"\+/-|\+-(?= ?\d)|\bplus or minus\b", r"\\pm "),
        (r"(?:\^ ?\{? ?\\circ(?: ?\})?|°|\\degree)(?: ?[CF]\b)?", ""),
        (r"\\(?:left|right|displaystyle)(?![a-z])|(?<!\\)\\!|(?:\bUS)?\\?\$|\bRs\.", ""),
        (r"(?<!\\)\\[][(),;: ]|\\q?quad|~", " "),
        (r"\\%", "%"),
        (r"[→⇒]|[-=]>|\\(?:Rightarrow|implies|therefore)", " so "),
        (r"(?<![\\A-Za-z])sqrt ?(?:\(((?:[^()]|\([^()]*\))*+)\)|([\d.]+|[a-z]\b))", r"\\sqrt{\1\2}"),
        (r"(?<![\\A-Za-z])(sqrt|pi|sin|cos|tan|log|ln)(?![A-Za-z])", r"\\\1"),
        (r"(?i)\binfinity\b", r"\\infty"),
        (r"\s+", " "),
    ]
]


def unstyled(text: str) -> str:
    """The text without emphasis, tags, struck-out words, code marks or LaTeX's text commands."""
    text = _CLUTTER.sub("", text)
    text = _EMPHASIS.sub("", re.sub(r"(?<=[\w)])\*\*(?=-?[\d(])", "^", text))
    for _ in range(3):  # they nest, as in \boxed{\text{\textbf{B}}}
        text = _STYLED.sub(r" \1", text)
    return text.strip()


def plain_math(text: str) -> str:
    """LaTeX with no delimiters, spacing, currency or degree signs, from LaTeX or from keyboard maths."""
    text = re.sub("[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda raised: f"^{{{raised[0].translate(_RAISED)}}}", unstyled(text))
    text = unicodedata.normalize("NFKC", re.sub("(?=[¼-¾⅐-⅞])", " ", text)).translate(_SYMBOLS)
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text.strip()
