"""Does the answer go round in circles?"""

import re
import zlib
from collections import Counter

from jedi_ladder.verify.finding import Finding
from jedi_ladder.verify.reading import Reading


def _packed_share(data: bytes) -> float:
    # With its default tables, most of zlib's time would go to clearing them.
    packer = zlib.compressobj(1, zlib.DEFLATED, 10, 3)
    return len(packer.compress(data) + packer.flush()) / (len(data) + 12)


def check_repetition(reading: Reading, found: Finding) -> None:
    data = reading.prose.encode(errors="replace")
    found.note("packs_to", _packed_share(data))
    found.note("end_packs_to", _packed_share(data[-160:]))
    words = reading.words
    if len(words) < 4:
        return
    triples = Counter(zip(words, words[1:], words[2:], strict=False))
    found.note("repeated_triples", 1 - len(triples) / (len(words) - 2))
    found.note("commonest_triple", max(triples.values()))
    found.note("distinct_words", len(set(words)) / len(words))
    # A loop's last stretch has come before, again and again at one distance.
    text = reading.prose.rstrip(" .\n")
    tail = text[-12:]
    period = len(text) - 12 - text.rfind(tail, 0, len(text) - 1)
    turns = 0
    while period <= len(text) - 12 and turns < 8 and text.endswith(text[-period:] * (turns + 1)):
        turns += 1
    if turns > 1 and any(char.isalpha() or char == "\n" for char in text[-period:]):
        found.note("loops", turns, "it repeats itself" if turns > 2 else None)
    lines = Counter(line for part in re.split(r"[.!?。\n]", text) if len(line := part.strip()) > 8)
    found.note("commonest_sentence", max(lines.values(), default=1) - 1)
    if max(lines.values(), default=0) > 3:
        found.reasons.setdefault("loops", "it repeats itself")
