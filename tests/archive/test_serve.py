import gzip
import socket

import pytest

from tests.archive.tools import fetch, serving, watched
from tests.commands import crawl, sitecopy
from tests.origin import PNG, Answer, page, redirect


@pytest.fixture(scope="module")
def base(story):
    with serving(story.folder) as origin:
        yield origin


def test_originals_come_at_their_own_paths_with_their_types(story, base):
    front = fetch(base, "/")
    assert (front.body.decode(), front.headers["Content-Type"]) == (
        story.origin.routes["/"],
        "text/html",
    )
    for target, body in (("/data?x=1&y=%C3%A9", b'{"x": 1}'), ("/data?x=2", b'{"x": 2}')):
        found = fetch(base, target)
        assert (found.body, found.headers["Content-Type"]) == (body, "application/json")
    assert fetch(base, "/two.txt").headers["X-Custom"] == "kept"
    assert fetch(base, "/chunked.txt").body == b"hello"
    head = fetch(base, "/big.bin", "HEAD")
    assert (head.status, head.headers["Content-Length"], head.body) == (200, "3000000", b"")


def test_a_redirect_leads_back_to_the_replay(base):
    moved = fetch(base, "/moved")
    assert (moved.status, moved.headers["Location"]) == (301, f"{base}/a.html#top")


def test_a_coding_is_kept_only_for_a_client_that_takes_it(story, base):
    assert fetch(base, "/packed.txt", Accept_Encoding="br, gzip").body == story.packed
    for offer in ("identity", "gzip;q=0"):
        plain = fetch(base, "/packed.txt", Accept_Encoding=offer)
        assert plain.body == gzip.decompress(story.packed)
        assert "Content-Encoding" not in plain.headers


@pytest.mark.parametrize("target", ["/big.bin", "/packed.txt", "/one.txt"])
def test_ranges(base, target):
    whole = fetch(base, target).body
    size = len(whole)
    spans = {"0-0": (0, 1), "7-": (7, size), "-9": (size - 9, size), f"3-{size * 2}": (3, size)}
    spans[f"{size // 4}-{size * 3 // 4}"] = size // 4, size * 3 // 4 + 1
    for asked, (start, end) in spans.items():
        part = fetch(base, target, Range=f"bytes={asked}", Accept_Encoding="gzip")
        assert (part.status, part.body) == (206, whole[start:end])
        assert part.headers["Content-Range"] == f"bytes {start}-{end - 1}/{size}"
    past = fetch(base, target, Range=f"bytes={size}-")
    assert (past.status, past.headers["Content-Range"]) == (416, f"bytes */{size}")
    assert fetch(base, target, Range="bytes=5-2").status == 200
    assert fetch(base, target, Range="bytes=0-1", If_Range='"another"').status == 200


def test_nothing_outside_the_copy_is_served(story, base):
    (story.folder.parent / "beside.txt").write_text("private")
    for target in (
        "/../beside.txt",
        "/%2e%2e/beside.txt",
        f"/{story.folder.parent}/beside.txt",
        "/.sitecopy/catalog.sqlite",
        f"/_sitecopy/file/localhost{story.folder.parent}/beside.txt",
        "/_sitecopy/http/[/",
        "/data?x=3",
        "/old.html",
    ):
        assert fetch(base, target).status == 404, target
    assert fetch(base, "/", Host="site.example").status == 403
    assert fetch(base, "/", "DELETE").status == 405


def test_it_listens_on_one_address_and_survives_a_malformed_request(story, base):
    port = int(base.rpartition(":")[2])
    with socket.create_server(("127.0.0.2", port)):  # impossible beside a wildcard listener
        pass
    with socket.create_connection(("127.0.0.1", port)) as client:
        client.sendall(b"nonsense\r\n\r\n")
        assert b" 400 " in client.recv(100)
    assert "another --port" in sitecopy("serve", story.folder, "--port", port, code=4).stderr


def test_an_earlier_run(story):
    with serving(story.folder, "--run", 1) as then:
        assert fetch(then, "/big.bin").body == story.big[0]
        assert b"soon gone" in fetch(then, "/old.html").body
        assert fetch(then, "/later.html").status == 404


APP = """
import { word } from "OTHER/lib/module.js";
const other = ["http:", "", "HOST"].join("/");
const image = (name) => `${other}/${name}.png`;
const request = new XMLHttpRequest();
request.open("GET", other + "/xhr.txt", false);
request.send();
const fetched = await (await fetch(new Request(other + "/fetch.txt"))).text();
document.body.append(Object.assign(new Image(), { src: image("property") }));
document.body.appendChild(new Image()).setAttribute("srcset", image("attribute") + " 1x");
document.body.insertAdjacentHTML("beforeend", `<img src="${image("markup")}">`);
document.querySelector("p").style.backgroundImage = `url(${image("style")})`;
document.querySelector("button").onclick = () => (location.href = ["MAIN", "app/next"].join("/"));
document.querySelector("h1").textContent = [word, request.responseText, fetched].join(" ");
"""
FRONT = """<!DOCTYPE html>
<meta http-equiv="Content-Security-Policy" content="default-src * 'unsafe-inline'">
<base href="MAIN/app/"><link rel="preconnect" href="OTHER">
<link rel="stylesheet" href="//HOST/css/look.css"><h1></h1><p>Text with MAIN/app/ in it</p>
<button>on</button><img src="own.png"><img src="MAIN/app/hop"><iframe src="OTHER/frame"></iframe>
<a href="next">next</a><script type="module" src="app.js"></script>"""


def test_a_browser_gets_other_hosts_assets_from_the_replay(serve, out, chromium):
    def shared(body, kind=None):
        return Answer(body, kind, headers={"Access-Control-Allow-Origin": "*"})

    other = serve(
        {
            "/lib/module.js": shared('export { word } from "/lib/word.js";'),
            "/lib/word.js": shared('export const word = "module";'),
            "/xhr.txt": shared("xhr"),
            "/fetch.txt": shared("fetch"),
            "/css/look.css": "h1 { color: rgb(1, 2, 3); background: url(/sheet.png) }",
            "/frame": '<img src="/framed.png">',
        },
        fallback=lambda asked: PNG if asked.target.endswith(".png") else None,
        address="127.0.0.2",
    )
    origin = serve({"/app/own.png": PNG, "/app/hop": redirect(other.url("/hop.png"))})

    def filled(text):
        text = text.replace("OTHER", other.base).replace("HOST", other.host)
        return text.replace("MAIN", origin.base)

    origin.routes |= {
        "/app/": filled(FRONT),
        "/app/app.js": filled(APP),
        "/app/next": page(text="2"),
    }
    crawl(origin.url("/app/"), out, render="always")
    origin.log.clear()
    other.log.clear()

    with serving(out) as replay, watched(chromium) as tab:
        loaded = set()
        tab.on("response", lambda r: r.status == 200 and loaded.add(r.url.rpartition("/")[2]))
        tab.goto(replay, wait_until="networkidle")
        assert (tab.url, tab.errors) == (f"{replay}/app/", [])
        assert tab.inner_text("h1") == "module xhr fetch"
        assert tab.inner_text("p") == f"Text with {origin.base}/app/ in it"
        images = ("own", "hop", "framed", "sheet", "property", "attribute", "markup", "style")
        assert loaded >= {f"{name}.png" for name in images}
        tab.click("button")
        tab.wait_for_url(f"{replay}/app/next")
        assert [url for url in tab.requests if not url.startswith(replay)] == []
        # Not even what gets past the rewriting may leave.
        escape = "url => import(url).then(() => 'left', () => 'stopped')"
        assert tab.evaluate(escape, other.url("/lib/word.js")) == "stopped"
    assert origin.log == other.log == []
