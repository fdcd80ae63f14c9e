import json

import pytest
import typesafe_sdk as typesafe
from fakes import Raw, until
from logprobs import believing

from jedi_ladder import Config, Jedi

PATH = "/v1/systemone"
SPAM = {"type": "noul", "instructions": "Is it spam?"}
ASK = {"state": "Win a prize!", "questions": {"spam": SPAM}}


@pytest.fixture
def client(gateway, upstream):
    client = gateway()
    upstream.replies.update(small=believing({"Yes": 9}), large=believing({"No": 9}))
    return client


def vendor(client, **options):
    url = str(client.base_url).removesuffix("/v1/")
    return typesafe.TypeSafeClient(api_key="mine", base_url=url, timeout=120, **options)


def test_the_vendors_client_gets_all_three_types_from_a_real_model(gateway, small_model):
    client = gateway(
        f'[ladders.tiny]\nrungs = [{{name = "135m", model = "{small_model}", in_process = true}}]'
    )
    questions = {
        "billing": typesafe.Noul(instructions="Is this about billing?"),
        "tone": typesafe.Choice(instructions="What is the tone?", criteria={"calm": None, "angry": "Upset"}),
        "urgency": typesafe.Score(instructions="How urgent is it?", criteria=["low", "medium", "high"]),
    }
    with vendor(client) as sdk:
        reply = sdk.system_one(state={"message": "I was charged twice."}, questions=questions, model="tiny")
    assert 0 < reply.nouls["billing"].noul < 1
    assert sum(reply.choices["tone"].probabilities.values()) == pytest.approx(1)
    assert reply.scores["urgency"].legend == {0: "low", 1: "medium", 2: "high"}
    assert (reply.usage.input_tokens > 300, reply.usage.output_tokens) == (True, 6)


def test_the_vendors_default_model_climbs_and_an_abstention_is_no_answer(client, upstream):
    with vendor(client) as sdk:
        assert sdk.system_one(**ASK).nouls["spam"].noul == pytest.approx(0.9)
        upstream.replies.update(small=believing({}, lean=9), large=believing({}, lean=9))
        assert sdk.system_one(**ASK, extra_body={"jedi": {"abstain": True}}).answers == {}


def test_the_header_sets_the_threshold_unless_the_body_does(client):
    def rung(body):
        return json.loads(client.raw(PATH, body, **{"x-jedi-threshold": "1"}).text)["jedi"]["answers"][
            "spam"
        ]["rung"]

    assert (rung(ASK), rung(ASK | {"jedi": {"threshold": 0.5}})) == ("large", "small")


def test_a_schema_violation_is_a_422_that_says_where(client, upstream):
    many = {"type": "choice", "criteria": dict.fromkeys(map(str, range(255)))}
    for change, place in [
        ({"state": 5}, ["state"]),
        ({"state": json.loads("[" * 300 + "]" * 300)}, []),
        ({"state": "x" * 1_000_000}, []),
        ({"assets": {"a": {}}}, ["assets"]),
        ({"jedi": {"threshold": 2}}, ["jedi", "threshold"]),
        ({"questions": {}}, ["questions"]),
        ({"questions": dict.fromkeys(map(str, range(65)), SPAM)}, ["questions"]),
        ({"questions": dict.fromkeys("abc", many)}, []),
        ({"questions": {"q": {"type": "box"}}}, ["questions", "q"]),
        ({"questions": {"q": {"type": "noul"}}}, ["questions", "q", "noul"]),
        (
            {"questions": {"q": {"type": "score", "criteria": ["one"]}}},
            ["questions", "q", "score", "criteria"],
        ),
    ]:
        response = client.raw(PATH, ASK | change)
        assert (response.status, json.loads(response.text)["detail"][0]["loc"]) == (422, ["body", *place])
    assert not upstream.requests


def test_other_failures_have_the_gateways_statuses(client, upstream):
    assert client.raw(PATH, ASK | {"model": "nobody"}).status == 404
    assert client.raw(PATH, ASK, **{"x-jedi-threshold": "high"}).status == 400
    assert client.raw(PATH, ASK, **{"x-jedi-max-cost": "1"}).status == 400
    overflow = Raw({"error": {"message": "This is over the maximum context length"}}, 400)
    upstream.replies.update(small=overflow, large=overflow)
    response = client.raw(PATH, ASK)
    assert (response.status, json.loads(response.text)["error"]["code"]) == (400, "context_length_exceeded")
    upstream.replies.update(large=Raw({}, 500))
    assert client.raw(PATH, ASK).status == 502


def test_it_is_behind_the_gateways_keys(gateway, upstream, monkeypatch):
    monkeypatch.setenv("JEDI_API_KEYS", "theirs")
    assert (gateway().raw(PATH, ASK).status, upstream.requests) == (401, [])


def test_a_client_that_leaves_ends_the_climb(client, upstream):
    upstream.replies["small"] = upstream.hang
    connection = client.connect()
    connection.request("POST", PATH, json.dumps(ASK))
    until(lambda: upstream.requests)
    connection.close()
    assert upstream.hung_up.wait(10)
    assert "large" not in upstream.asked()


def test_one_gateway_can_be_anothers_judge(client, upstream):
    judge = {"model": "jedi", "base_url": str(client.base_url), "systemone": True}
    config = Config(verifier="judge:jedi", judges=[judge], rungs=[{"name": "r", "base_url": upstream.url}])
    with Jedi(config) as jedi:
        score = jedi.verify("What is 2 + 2?", "4")
    assert (score.p_correct, score.usage.input_tokens) == (pytest.approx(0.9), 200)
