import csv
import gzip
import json
from pathlib import Path

import pyarrow.parquet
import pytest
from fakes import read_rows, write_rows
from hypothesis import given
from hypothesis import strategies as st

from jedi_ladder.errors import InputError
from jedi_ladder.records.tasks import read_tasks
from jedi_ladder.store.rows import refuse

ROWS = [
    {"id": "1", "prompt": "Add 2, 3; what is it?", "gold": "5"},
    {"id": "2", "prompt": 'Say\n"café"', "gold": "café"},
]
CLEAN = 'id,prompt,gold\n1,"Add 2, 3; what is it?",5\n2,"Say\n""café""",café\n'


def read(name, content, report=refuse):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [
        {key: task.fields().get(key) for key in ROWS[0]} for task in read_tasks(Path(name), report).values()
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", CLEAN),
        ("T.CSV", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("t.csv", "My tasks,,\nExported today\n\n" + CLEAN + ",,\n\n"),
        ("t.csv", "Task\n\n" + CLEAN),
        ("t.csv", CLEAN.replace("id,prompt,gold", " Task ID , Question ,Expected Answer,")),
        ("t.csv", 'sep=;\nID;Prompt;Gold\n1;"Add 2, 3; what is it?";5\n;;\n2;"Say\n""café""";café'),
        ("t.tsv", 'id\tprompt\tgold\n1\tAdd 2, 3; what is it?\t5\n2\t"Say\n""café"""\tcafé'),
        ("t.csv.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        (
            "t.jsonl",
            json.dumps({"ID": 1, "Prompt": ROWS[0]["prompt"], "answer": 5}) + "\n\n" + json.dumps(ROWS[1]),
        ),
    ],
)
def test_files_as_people_save_them(name, content):
    assert read(name, content) == ROWS


def test_parquet():
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), "p.parquet")
    assert read("t.parquet", Path("p.parquet").read_bytes()) == ROWS


@given(
    st.lists(st.text('ab ,;|\t"\n', min_size=1).map(lambda text: f"x{text}x"), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_any_separator(tmp_path_factory, prompts, separator):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "prompt"), *enumerate(prompts)])
    assert [task.prompt for task in read_tasks(path, refuse).values()] == prompts


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"3,one, two,5", "more cells"),
        (b"3,,5", "no prompt"),
        (b"1,Another,5", "id '1' too"),
        (b'3,"open,5', "quote"),
        (b"3,caf\xe9,5", "UTF-8"),
        (b'3,Half of 5?,"2,5"', "decimal or a list"),
    ],
)
def test_a_bad_row_is_placed_and_the_good_ones_kept(line, cause):
    bad = []
    assert read("t.csv", CLEAN.encode() + line + b"\n", bad.append) == ROWS
    assert [(row.place, cause in row.cause) for row in bad] == [("t.csv:5", True)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "a,b\n1,2\n", "no header row"),
        ("t.csv", "prompt,Prompt\na,b\n", "same name"),
        ("t.csv", "question,input\na,b\n", "could each be the prompt"),
        ("t.csv", CLEAN.encode("utf-16"), "save it as UTF-8"),
        ("t.jsonl", "", "holds no task"),
        ("t.json", json.dumps(ROWS, indent=2), "one object to a line"),
        ("t.jsonl", '{"question": "Which?", "choices": ["x", "y"], "answer": "B"}', "put them in the prompt"),
        ("t.parquet", "not parquet", "as Parquet"),
        ("t.jsonl.gz", "not gzip", "cannot read"),
    ],
)
def test_an_unusable_file_is_named(name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(name, content)


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({"gold": 0}, "num"),
        ({"gold": "$1,200"}, "num"),
        ({"gold": r"\sqrt{2}"}, "math"),
        ({"gold": "Lima"}, "exact"),
        ({"gold": False}, "exact"),
        ({"gold": "B", "prompt": "Which?\nA. x\nB. y"}, "mc"),
        ({"tests": ["assert f()"]}, "code"),
        ({"messages": '[{"role": "user", "content": "Hi"}]'}, "open"),
    ],
)
def test_the_kind_follows_what_can_grade_it(fields, kind):
    (task,) = read_tasks(write_rows(Path("t.jsonl"), [{"prompt": "Well?", **fields}]), refuse).values()
    assert task.kind == kind


def test_the_command_gathers_sources_and_says_where_from(jedi):
    Path("quiz.csv").write_text(CLEAN)
    write_rows(Path("chat.jsonl"), [{"prompt": "Hi"}, {"prompt": "Hi"}, {"gold": 1}])
    result = jedi("tasks", "quiz.csv", "chat.jsonl", "--out", "all.jsonl")
    assert [row["source"] for row in read_rows(Path("all.jsonl"))] == ["quiz", "quiz", "chat"]
    assert result.status == 1 and "chat.jsonl:3: it has no prompt" in result.err
    assert len(json.loads(Path("all.jsonl.origin.json").read_text())["inputs"]) == 2
    assert "overwritten" in jedi("tasks", "chat.jsonl", "--out", "chat.jsonl").err
