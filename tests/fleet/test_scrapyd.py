"""The project as scrapyd-deploy packs it, on two real Scrapyd nodes."""

import os
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest

from sitecopy.config.options import SPECS
from sitecopy.settings import SITECOPY_SITES
from tests.commands import ROOT, crawl, run, sitecopy, tree, wait_until
from tests.fleet.servers import Node
from tests.fleet.workers import Held, askers, branching, repeats
from tests.origin import page

APPLICATION = """<!DOCTYPE html><main></main><script type="module">
const {words} = await (await fetch("/data" + ".json")).json();
if (window["loc" + "ation"].protocol === "http:")
  document.querySelector("main").innerHTML = `<h1>${words}</h1>`;
</script>"""


def as_text(value):
    if isinstance(value, tuple):
        return "x".join(map(str, value)) if value and isinstance(value[0], int) else ",".join(value)
    return str(value)


@pytest.fixture(scope="module")
def nodes(tmp_path_factory):
    unwanted = ("pythonpath", "http_proxy", "https_proxy", "all_proxy")
    environment = {k: v for k, v in os.environ.items() if k.lower() not in unwanted}
    nodes = [Node(tmp_path_factory.mktemp("node"), environment) for _ in range(2)]
    try:
        checkout = tmp_path_factory.mktemp("checkout")
        shutil.copytree(ROOT / "sitecopy", checkout / "sitecopy")
        for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, checkout)
        targets = (ROOT / "scrapy.cfg").read_text().replace("http://localhost:6800/", nodes[0].url)
        (checkout / "scrapy.cfg").write_text(f"{targets}\n[deploy:second]\nurl = {nodes[1].url}\n")
        # The three tuned sites get loopback addresses in place of their example names.
        settings = checkout / "sitecopy" / "settings.py"
        text = settings.read_text()
        for number, host in enumerate(SITECOPY_SITES, 11):
            text = text.replace(host, f"127.0.0.{number}")
        settings.write_text(text)
        wait_until(lambda: all(node.is_up() for node in nodes))
        deploy = [sys.executable, "-m", "scrapyd_client.deploy", "--deploy-all-targets"]
        assert run(deploy, cwd=checkout, env=environment).stdout.count('"spiders": 1') == 2
        yield nodes
    finally:
        for node in nodes:
            node.stop()


def test_every_option_can_be_an_argument(nodes, serve):
    origin = serve({"/": page("a.html"), "/a.html": page()})
    arguments = {name: as_text(spec.default) for name, spec in SPECS.items() if spec.default != ""}
    del arguments["spider"]  # Scrapyd keeps this name for itself, but ours are read in any case
    arguments |= {"start": origin.url(), "SPIDER": "true", "header": "X-One: 1\nX-Two: 2"}
    status = nodes[0].finish(nodes[0].schedule(**arguments, out="unwritten"))
    assert (status["state"], status["exit_code"]) == ("finished", 0)
    assert not Path(status["out"]).exists()
    assert origin.asked("/a.html")[0].headers["X-Two"] == "2"


def test_the_output_root_is_a_setting_and_a_failure_leaves_a_status(nodes, serve, tmp_path):
    origin = serve({"/": page("a.html", "b.pdf"), "/a.html": page()})
    setting = f"SITECOPY_OUTPUT_ROOT={tmp_path}"
    good = nodes[0].schedule(start=origin.url(), setting=setting, out="docs", reject="pdf")
    bad = nodes[1].schedule(start=origin.url(), setting=setting, levle=1)
    status = nodes[0].finish(good, tmp_path)
    assert (status["state"], status["exit_code"], status["totals"]["new"]) == ("finished", 0, 2)
    assert (status["out"], status["valid_until"]) == (str(tmp_path / "docs"), None)
    assert (tmp_path / "docs" / origin.directory / "a.html").is_file()
    status = nodes[1].finish(bad, tmp_path)
    assert (status["state"], status["exit_code"]) == ("failed", 2)
    assert "did you mean level" in status["error"]


def test_the_api_cannot_give_a_command(nodes, serve, tmp_path):
    job = nodes[0].schedule(start=serve({}).url(), on_finish=f"touch {tmp_path}/planted")
    assert "put it in settings.py" in nodes[0].finish(job)["error"]
    assert not (tmp_path / "planted").exists()


def test_a_job_can_be_steered(nodes, serve):
    node, origin = nodes[0], serve({"/": page("/slow", "/a"), "/slow": page(), "/a": page()})
    with Held(origin, "/slow"):
        job = node.schedule(start=origin.url())
        wait_until(lambda: origin.asked("/slow"))
        sitecopy("steer", node.status(job)["out"], "--skip", origin.url("/slow"))
        assert [gap["kind"] for gap in node.finish(job)["gaps"]] == ["skipped"]


def test_a_cancelled_or_killed_job_resumes(nodes, serve):
    node, origin = nodes[0], serve(branching(60))
    arguments = {"start": origin.url(), "out": "resumed"}
    with Held(origin, "/p2.html"):
        job = node.schedule(**arguments)
        wait_until(lambda: len(origin.targets()) == 60 - 20)
        node.call("cancel", job=job)
        status = node.finish(job)
        assert (status["state"], status["exit_code"]) == ("stopped", 130)

        job = node.schedule(**arguments)
        wait_until(lambda: len(origin.asked("/p2.html")) == 2)
        first = node.status(job)
        wait_until(lambda: node.status(job)["valid_until"] > first["valid_until"])
        os.kill(first["pid"], signal.SIGKILL)
        status = node.finish(job)
        assert status["state"] == "running"
        assert status["valid_until"] <= time.time() + 10
    status = node.finish(node.schedule(**arguments))
    assert (status["state"], status["run"], status["totals"]["new"]) == ("finished", 1, 60)
    assert len(origin.asked("/")) == 1


def test_the_three_tuned_sites(nodes, serve):
    fragile = serve({"/": page("a.html"), "/a.html": page()}, address="127.0.0.11")
    views = ("/wiki/Cat?action=edit", "/w/index.php?oldid=7", "/wiki/Special:Random")
    articles = {"/wiki/Home": page("Cat?utm_source=home", "/help/", *views)}
    wiki = serve(articles | {"/wiki/Cat": page(), "/help/": page()}, address="127.0.0.12")
    app = serve({"/": APPLICATION, "/data.json": '{"words": "Drawn"}'}, address="127.0.0.13")
    starts = (fragile.url(), wiki.url("/wiki/Home"), app.url())
    jobs = [nodes[1].schedule(start=start) for start in starts]
    statuses = [nodes[1].finish(job) for job in jobs]
    assert [(status["state"], status["exit_code"]) for status in statuses] == [("finished", 0)] * 3

    assert fragile.most_busy == 1
    assert fragile.log[-1].time - fragile.log[0].time >= len(fragile.log) - 2
    assert sorted(wiki.targets()) == sorted(wiki.routes)
    assert "<h1>Drawn</h1>" in Path(statuses[2]["out"], app.directory, "index.html").read_text()


def test_jobs_on_two_nodes_share_a_rendered_crawl(nodes, serve, redis, tmp_path, out):
    routes = branching(80) | {"/p79.html": APPLICATION, "/data.json": '{"words": "Drawn"}'}
    origin = serve(routes)
    shared = {"start": origin.url(), "frontier": redis.url, "crawl_id": "docs", "render": "auto"}
    shared["output_root"] = tmp_path
    with Held(origin, "/"):
        placed = [nodes[0], nodes[0], nodes[1]]
        jobs = [(node, node.schedule(**shared, user_agent=n)) for n, node in enumerate(placed)]
        wait_until(lambda: redis.client.scard("sitecopy:{docs}:members") == 3)
    statuses = [node.finish(job, tmp_path) for node, job in jobs]
    assert {status["state"] for status in statuses} == {"finished"}
    shards = {status["out"] for status in statuses}
    assert len(shards) == 3
    assert len(askers(origin)) > 1
    assert repeats(origin) <= {"/data.json"}  # a browser needs it in its own worker's store
    assert not any("hunter2" in node.log(job) for node, job in jobs)

    sitecopy("merge", tmp_path / "merged", *shards)
    crawl(origin.url(), out, render="auto")
    assert tree(tmp_path / "merged") == tree(out)
    assert b"<h1>Drawn</h1>" in tree(out)[f"{origin.directory}/p79.html"]
