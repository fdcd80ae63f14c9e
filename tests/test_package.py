"""The built wheel, away from the checkout, with everything beyond the base install barred."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BASE_ONLY = """
import sys
sys.modules.update(dict.fromkeys("torch transformers peft trl sklearn scipy datasets sympy docker".split()))
import jedi_ladder.cli
assert "site" in jedi_ladder.__file__
jedi_ladder.cli.main()
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=ROOT, check=True
    )
    (wheel,) = folder.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(folder)
    return folder


def run(site, *arguments, **variables):
    environment = os.environ | {"PYTHONPATH": str(site), **variables}
    return subprocess.run(
        [sys.executable, "-c", BASE_ONLY, *arguments], env=environment, capture_output=True, text=True
    )


def test_the_wheel_holds_one_package_with_its_weights(site):
    assert [path.name for path in site.iterdir() if "-" not in path.name] == ["jedi_ladder"]
    for folder in ("verify/weights", "gateway/watch/page", "sample"):
        packed, source = (
            {path.relative_to(home) for path in (home / "jedi_ladder" / folder).rglob("*.*")}
            for home in (site, ROOT / "src")
        )
        assert packed == source != set()


def test_the_base_install_answers_with_the_evidence_verifier(site, upstream):
    upstream.replies.update(a="Four.", b="4")
    done = run(
        site, "--json", "What is 2 + 2?", JEDI_ENDPOINTS=json.dumps({"a": upstream.url, "b": upstream.url})
    )
    assert json.loads(done.stdout)["verifier"] == "evidence"


@pytest.mark.parametrize(
    ("arguments", "extra"), [(["Hi"], "[local]"), (["train", "--data", "d", "--out", "o"], "[train]")]
)
def test_what_needs_an_extra_names_it(site, arguments, extra):
    done = run(site, *arguments)
    assert (done.returncode, done.stderr.count("\n"), extra in done.stderr) == (1, 1, True)
