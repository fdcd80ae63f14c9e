"""Rebuild the tables of the fluency check: which words follow which, and which letters do.

python scripts/rebuild_fluency.py TRAIN_PART
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from jedi_ladder.train.examples import read_examples
from jedi_ladder.verify.checks.fluency import FLUENCY, STEPS_PER_NAT, ending, letter_triples, tokens_of
from jedi_ladder.verify.lexicon import LEXICON
from jedi_ladder.verify.reading import FUNCTION_WORDS

COMMON_WORDS, ENDINGS = 400, 250


def main(part: Path) -> None:
    prose = [x for x in read_examples(part) if x.real and x.kind in ("num", "mc", "open")]
    tokens = [token for example in prose for token in tokens_of(example.answer or "")]
    common = FUNCTION_WORDS | {word for word, _ in Counter(tokens).most_common(COMMON_WORDS)}
    endings = Counter(ending(token) for token in tokens if token not in common)
    # The first form stands for any other, and says nothing.
    forms = [b"#", *sorted(common), *(form for form, _ in endings.most_common(ENDINGS))]
    places = {form: place for place, form in enumerate(forms)}
    text = np.array([places.get(token) or places.get(ending(token), 0) for token in tokens])
    pairs = np.bincount(text[:-1] * len(forms) + text[1:], minlength=len(forms) ** 2).reshape(len(forms), -1)
    follows = np.log((pairs + 1) / (np.outer(pairs.sum(1), pairs.sum(0)) / pairs.sum() + 1))
    follows[0] = follows[:, 0] = 0
    triples = np.zeros(1 << 15, bool)
    triples[letter_triples(np.load(LEXICON)["words"].tobytes().split())] = True
    np.savez_compressed(
        FLUENCY,
        forms=np.frombuffer(b" ".join(forms), np.uint8),
        follows=(follows * STEPS_PER_NAT).round().clip(-127, 127).astype(np.int8),
        triples=triples,
    )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
