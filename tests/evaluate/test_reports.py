import csv
import hashlib
import json
import shutil
from pathlib import Path

import pytest
from fakes import read_rows, write_rows
from log.databases import need
from recordings import write_sums

FILES = ("--tasks", "tasks.jsonl", "--answers", "answers.jsonl")
MARKUP = "</script></dd><img src=x onerror='document.title=1'><b id=injected>$body</b>\x1b[2J"


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.mark.parametrize("command", ["sweep", "evaluate", "diagnose", "tune"])
def test_the_same_inputs_give_the_same_report_which_names_their_hashes(jedi, ladder, command):
    write_sums(30)
    first = jedi(command, *FILES, "--out", "one", "--json")
    assert jedi(command, *FILES, "--out", "two", "--cache", "one/scores.sqlite").status == first.status == 0
    written = [path.name for path in Path("two").iterdir()]
    assert {name.rpartition(".")[2] for name in written} == {"json", "jsonl", "csv", "html"}
    assert [sha256(f"one/{name}") for name in written] == [sha256(f"two/{name}") for name in written]
    made_from = json.loads(first.out)["made_from"]
    assert made_from["answers"] == f"answers.jsonl {sha256('answers.jsonl')}"
    assert made_from[f"{command}.answers.jsonl"] == sha256(f"one/{command}.answers.jsonl")


def test_figures_follow_from_the_scored_rows_in_any_order(jedi, ladder):
    _, answers = write_sums(30)
    overall = json.loads(jedi("evaluate", *FILES, "--json").out)["overall"]
    rows = read_rows(Path("reports/evaluate.answers.jsonl"))
    assert overall[0]["brier"] == pytest.approx(sum((r["p_correct"] - r["right"]) ** 2 for r in rows) / 60)
    write_rows(Path("answers.jsonl"), answers[::-1])
    assert json.loads(jedi("evaluate", *FILES, "--json").out)["overall"] == overall


@pytest.mark.parametrize("command", ["sweep", "evaluate", "diagnose", "tune"])
def test_one_task_gives_a_report(jedi, ladder, command):
    write_sums(1)
    result = jedi(command, *FILES)
    assert result.status == 0 and "nan" not in result.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("sweep",), "try --sample"),
        (("sweep", *FILES), "run `jedi grade`"),
        (("evaluate", *FILES), "run `jedi grade`"),
        (("sweep", *FILES, "--ladder", "other"), "choose from jedi"),
        (("sweep", *FILES, "--out", "tasks.jsonl"), "give a folder"),
    ],
)
def test_a_fault_is_one_line_with_its_remedy(jedi, ladder, arguments, words):
    write_sums(3, grades=False)
    result = jedi(*arguments)
    assert result.status and result.err.count("\n") == 1 and words in result.err


def test_text_stays_text_in_a_spreadsheet_and_a_terminal(jedi, ladder):
    tasks, _ = write_sums(4)
    write_rows(Path("tasks.jsonl"), [task | {"source": f"=1+1{MARKUP}"} for task in tasks])
    assert "\x1b" not in jedi("evaluate", *FILES).out
    with Path("reports/evaluate.by_source.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["source"] == f"'=1+1{MARKUP}"


def test_the_page_loads_nothing_and_its_slider_moves_along_the_curve(jedi, ladder):
    chromium = need(shutil.which("chromium"), "install Chromium to test the report")
    from playwright.sync_api import sync_playwright

    _, answers = write_sums(30)
    write_rows(Path("answers.jsonl"), [row | {"text": MARKUP + row["text"]} for row in answers])
    report = json.loads(jedi("sweep", *FILES, "--threshold", "0", "--json").out)
    address, heard = Path("reports/sweep.html").resolve().as_uri(), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page()
        page.on("request", lambda request: heard.append(request.url))
        for fault in ("pageerror", "console"):
            page.on(fault, lambda event: heard.append(event))
        page.goto(address)
        start = float(page.locator(".here").get_attribute("cx"))
        page.get_by_role("slider").press("End")
        assert float(page.locator(".here").get_attribute("cx")) > start
        last = report["curve"][100]
        shown = page.locator(".readout dd").all_text_contents()
        assert shown[:3] == ["1.000", f"{last['accuracy']:.1%}", f"{last['cost']:.3f}"]
        assert page.get_by_role("img").count() == 2 and page.locator("#injected").count() == 0
        assert "<b id=injected>$body</b>" in page.locator("details").first.text_content()
    assert heard == [address]
