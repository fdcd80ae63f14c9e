"""Public data sets by name, through `datasets`. Each one's rows become rows of a task file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from string import ascii_uppercase

from jedi_ladder.errors import InputError, first_line
from jedi_ladder.store.files import digest
from jedi_ladder.store.rows import BadRow, Fields, Row


def _choice(question: str, options: Sequence[str], right: int) -> Fields:
    lines = [f"{letter}. {option}" for letter, option in zip(ascii_uppercase, options, strict=False)]
    return {"kind": "mc", "prompt": "\n".join([question, "", *lines]), "gold": ascii_uppercase[right]}


def _gsm8k(row: Fields) -> Fields:
    return {"kind": "num", "prompt": row["question"], "gold": row["answer"].split("####")[1].replace(",", "")}


def _math(row: Fields) -> Fields:
    from jedi_ladder.grading.extract import extract_answer

    return {"kind": "math", "prompt": row["problem"], "gold": extract_answer(row["solution"], "math")}


def _mmlu_pro(row: Fields) -> Fields:
    return _choice(row["question"], row["options"], row["answer_index"])


def _labelled_choices(row: Fields) -> Fields:
    """ARC labels some questions' options 1 to 4, so the key is looked up among the row's own labels."""
    return _choice(row["question"], row["choices"]["text"], row["choices"]["label"].index(row["answerKey"]))


def _aqua(row: Fields) -> Fields:
    options = [option.partition(")")[2].strip() for option in row["options"]]
    return _choice(row["question"], options, ascii_uppercase.index(row["correct"]))


def _mbpp(row: Fields) -> Fields:
    # The text does not name the function, so the prompt shows one test.
    prompt = f"{row['prompt']}\nIt should pass this test:\n{row['test_list'][0]}"
    return {"kind": "code", "prompt": prompt, "tests": "\n".join([*row["test_imports"], *row["test_list"]])}


def _humaneval(row: Fields) -> Fields:
    return {
        "kind": "code",
        "prompt": row["prompt"],
        "tests": f"{row['test']}\n\ncheck({row['entry_point']})\n",
    }


def _bbh(row: Fields) -> Fields:
    target = row["target"].strip()
    lettered = len(target) == 3 and target[0] + target[2] == "()" and target[1] in ascii_uppercase
    kind = "mc" if lettered else "num" if target.lstrip("-").isdigit() else "exact"
    return {"kind": kind, "prompt": row["input"], "gold": target[1] if lettered else target}


@dataclass(frozen=True)
class PublicSet:
    """`config` is None where every configuration is read."""

    hub_id: str
    config: str | None
    split: str
    convert: Callable[[Fields], Fields]


PUBLIC_SETS = {
    "gsm8k": PublicSet("openai/gsm8k", "main", "train", _gsm8k),
    "math": PublicSet("DigitalLearningGmbH/MATH-lighteval", "default", "train", _math),
    "mmlu-pro": PublicSet("TIGER-Lab/MMLU-Pro", "default", "test", _mmlu_pro),
    "arc-challenge": PublicSet("allenai/ai2_arc", "ARC-Challenge", "train", _labelled_choices),
    "mbpp": PublicSet("google-research-datasets/mbpp", "sanitized", "test", _mbpp),
    "humaneval": PublicSet("openai/openai_humaneval", "openai_humaneval", "test", _humaneval),
    "aqua-rat": PublicSet("deepmind/aqua_rat", "raw", "train", _aqua),
    "commonsense-qa": PublicSet("tau/commonsense_qa", "default", "train", _labelled_choices),
    "bbh": PublicSet("lukaemon/bbh", None, "test", _bbh),
}


def public_rows(name: str, split: str | None = None) -> Iterator[Row]:
    """Rows in a seeded order, with configurations taking turns, so that the first few are a fair sample."""
    import datasets

    known = PUBLIC_SETS[name]
    try:
        configs = [known.config] if known.config else datasets.get_dataset_config_names(known.hub_id)
        tables = [
            datasets.load_dataset(known.hub_id, c, split=split or known.split).shuffle(seed=0)
            for c in configs
        ]
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot load {known.hub_id} ({first_line(error)}); check the network and the split"
        ) from error
    rows = (row for turn in zip_longest(*tables) for row in turn if row)
    for number, row in enumerate(rows, 1):
        try:
            fields = known.convert(row)
        except (LookupError, ValueError) as error:
            yield BadRow(
                f"{name}:{number}", f"it lacks an answer, or is not laid out as documented ({error!r})"
            )
        else:
            yield f"{name}:{number}", {"id": f"{name}/{digest(fields['prompt'])[:12]}", **fields}
