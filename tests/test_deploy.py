"""Two replicas on one PostgreSQL, and the agreement of the files in deploy/ with the product."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml
from log.databases import PASSWORD, eventually, postgres_log  # noqa: F401
from log.servers import serve  # noqa: F401

from jedi_ladder.cli.serve import serve as serve_command
from jedi_ladder.gateway.watch.metrics import Metrics
from jedi_ladder.ladder.config import load_config

DEPLOY = Path(__file__).parents[1] / "deploy"


def test_two_replicas_share_one_log_and_its_outage_fails_no_request(serve, postgres_log):  # noqa: F811
    starting = [serve(JEDI_LOG_URL=postgres_log.url) for _ in range(2)]
    one, other = replicas = [server.ready() for server in starting]

    def ask(count):
        with ThreadPoolExecutor(4) as pool:
            replies = list(pool.map(lambda n: replicas[n % 2].ask(), range(count)))
        assert {reply.status_code for reply in replies} == {200}
        return [reply.headers["x-request-id"] for reply in replies]

    ids = ask(20)
    eventually(lambda: other.client.get("/dashboard/data").json()["requests"] == 20)
    with postgres_log.down():
        ids += ask(20)
        # The request went to one replica and its label goes to the other, before either is written.
        assert other.client.post("/v1/feedback", json={"id": ids[20], "correct": False}).status_code == 202
        figures = one.client.get("/dashboard/data")
        assert (figures.status_code, one.client.get("/health").status_code) == (503, 200)
        eventually(lambda: all("wait in memory" in server.errors.read_text() for server in replicas))
    other.stop()
    assert one.client.get("/dashboard/data").status_code == 200
    one.stop()

    assert postgres_log.ids() == sorted(ids)
    assert postgres_log.run("SELECT id, grade FROM jedi_labels") == [{"id": ids[20], "grade": "wrong"}]
    assert PASSWORD not in figures.text + one.errors.read_text() + other.errors.read_text()
    assert not list(Path().glob("*.sqlite"))


def test_the_image_and_the_manifests_agree_with_the_command_and_each_other():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    _, *arguments = json.loads(re.search(r"^CMD (.*)", dockerfile, re.M)[1])
    port, config = (arguments[arguments.index(flag) + 1] for flag in ("--port", "--config"))
    assert set(arguments[::2]) <= {flag for option in serve_command.params for flag in option.opts}
    assert len(load_config(DEPLOY / Path(config).name).rungs) == 2

    kustomization = yaml.safe_load((DEPLOY / "kustomization.yaml").read_text())
    files = [(DEPLOY / name).read_text() for name in kustomization["resources"]]
    kinds = {item["kind"]: item["spec"] for text in files for item in yaml.safe_load_all(text)}
    pod = kinds["Deployment"]["template"]
    (container,) = pod["spec"]["containers"]
    assert f"USER {pod['spec']['securityContext']['runAsUser']}:" in dockerfile
    assert container["ports"][0]["containerPort"] == int(port)
    assert str(Path(config).parent) in [mount["mountPath"] for mount in container["volumeMounts"]]
    assert kinds["Service"]["selector"] == pod["metadata"]["labels"]

    gateway = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]["jedi"]
    assert f"./jedi.toml:{config}:ro" in gateway["volumes"]
    assert gateway["ports"][0].endswith(f":{port}")


def test_the_alerts_and_the_manual_name_real_metrics():
    real = set(re.findall(r"# TYPE (jedi_\w+)", Metrics().page().decode()))
    assert set(re.findall(r"jedi_\w+", (DEPLOY / "prometheus/alerts.yml").read_text())) <= real
    manual = (DEPLOY.parent / "docs/operations.md").read_text().partition("## Metrics")[2]
    assert set(re.findall(r"^\| `(jedi_\w+)", manual, re.M)) == real
