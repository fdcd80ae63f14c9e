from pathlib import Path

import pytest

from jedi_ladder.errors import ConfigError
from jedi_ladder.ladder.config import RungConfig, load_config

TWO = '[[rungs]]\nname = "a"\nmodel = "x"\n[[rungs]]\nname = "b"\nbase_url = "http://b.test"\n'
RUNG = '[[rungs]]\nname = "a"\nbase_url = "http://a.test"\n'


def test_with_nothing_configured_the_rungs_are_the_embedded_pair():
    config = load_config()
    assert [rung.model_id.split("-")[1] for rung in config.rungs] == ["360M", "1.7B"]
    assert all(rung.in_process for rung in config.rungs)
    assert (config.threshold, config.verifier) == (0.7, "full")


def test_endpoints_alone_are_the_ladder(monkeypatch):
    monkeypatch.setenv("JEDI_ENDPOINTS", '{"z": "http://z.test", "a": "http://a.test"}')
    assert [(rung.model_id, rung.prices) for rung in load_config().rungs] == [("z", None), ("a", None)]


def test_endpoints_give_a_files_addresses_and_skip_the_rest(monkeypatch):
    Path("jedi.toml").write_text(TWO)
    monkeypatch.setenv("JEDI_ENDPOINTS", '{"a": "http://moved.test"}')
    assert [(rung.model_id, rung.base_url) for rung in load_config().rungs] == [("x", "http://moved.test/v1")]
    monkeypatch.setenv("JEDI_ENDPOINTS", '{"c": "http://c.test"}')
    with pytest.raises(ConfigError, match="names 'c'"):
        load_config()


def test_named_ladders_inherit_all_but_the_profile(tmp_path, monkeypatch):
    (tmp_path / "conf").mkdir()
    (tmp_path / "conf" / "j.toml").write_text(
        f'threshold = 0.5\nprofile = "p"\n{TWO}[ladders.x]\nrungs = ["b", "a"]\n'
        '[ladders.y]\nrungs = ["a"]\nprofile = "q"\n[ladders.z]\nrungs = ["b"]\n[aliases]\nold = "z"\n'
    )
    monkeypatch.setenv("JEDI_ENDPOINTS", '{"a": "http://moved.test"}')
    config = load_config("conf/j.toml")
    assert (list(config.ladders), config.aliases) == (["x", "y"], {})
    assert (config.ladder("x").threshold, config.ladder("x").rungs) == (0.5, config.rungs)
    profiles = [config.profile, config.ladder("x").profile, config.ladder("y").profile]
    assert profiles == [str(Path("conf/p")), None, str(Path("conf/q"))]


def test_a_windows_file_and_a_folder_beside_it(tmp_path):
    (tmp_path / "conf" / "mine").mkdir(parents=True)
    (tmp_path / "conf" / "j.toml").write_bytes(
        f'\ufeffverifier = "mine"\n{RUNG}'.replace("\n", "\r\n").encode()
    )
    assert Path(load_config("conf/j.toml").verifier) == Path("conf/mine")


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("http://h.test:1", "http://h.test:1/v1"),
        ("http://h.test/v1/", "http://h.test/v1"),
        ("https://h.test/paas/v4", "https://h.test/paas/v4"),
        ("https://h.test/v1/chat/completions", "https://h.test/v1"),
    ],
)
def test_base_urls(given, used):
    assert RungConfig(name="a", base_url=given).base_url == used


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("threshold = ", "not valid TOML"),
        ("threshold = 1.5", "threshold should be less than or equal to 1"),
        ("threshold = true", "threshold should be a valid number"),
        ("threshold = nan", "threshold should be"),
        ("treshold = 0.5", "treshold is not a known key"),
        ("rungs = []", "rungs"),
        (TWO, r"rungs\[0\] needs either a base_url"),
        (RUNG + RUNG, "2 named 'a'"),
        (RUNG + "input_price = 1", "both input_price and output_price"),
        (RUNG + 'api_key_env = "sk-secret"', "never the key itself"),
        (RUNG.replace("http://", "http://me:secret@"), "no password"),
        (RUNG.replace("http://", ""), "should be a URL"),
        (RUNG.replace("a.test", "a.test:port"), "base_url"),
        (RUNG.replace('"a"', '"jedi"'), "whole ladder"),
        (RUNG + "cached_input_price = 1", "beside cached_input_price"),
        (RUNG + '[ladders.x]\nrungs = ["b"]', "names 'b', which is no rung"),
        (RUNG + '[ladders.a]\nrungs = ["a"]', "'a' names more than one"),
        (RUNG + '[ladders.x]\nrungs = [{name = "a", base_url = "http://b.test"}]', "two different rungs"),
        (RUNG + '[aliases]\nx = "y"', "points at 'y'"),
        (RUNG + '[server]\napi_keys_env = "sk-secret"', "never the key itself"),
        ("ladders = 3", "ladders"),
    ],
)
def test_a_broken_file_names_its_fault_and_no_secret(text, cause):
    Path("jedi.toml").write_text(text)
    with pytest.raises(ConfigError, match=cause) as error:
        load_config()
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    "text", ["{", "[]", "{}", '[["a", "http://a.test"]]', '{"a": 1}', '{"a": "x", "a": "y"}']
)
def test_broken_endpoints(text, monkeypatch):
    monkeypatch.setenv("JEDI_ENDPOINTS", text)
    with pytest.raises(ConfigError, match="JEDI_ENDPOINTS"):
        load_config()
