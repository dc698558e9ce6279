"""Exports in the readers that people have: ReplayWeb.page, pywb and warcio."""

import gzip
import zipfile

import brotli
import pytest
from warcio.archiveiterator import ArchiveIterator

from sitecopy.export import export, index_blocks, wacz
from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.web.codings import zstd
from tests.archive.tools import fetch, private_crawl, pywb, watched
from tests.commands import ROOT, run, sitecopy
from tests.origin import PNG, Answer, Origin, page

CODINGS = {
    "gzip": gzip.compress,
    "x-gzip": gzip.compress,
    "br": brotli.compress,
    "zstd": zstd.compress,
    "gzip, br": lambda body: brotli.compress(gzip.compress(body)),
}
TEXTS = {f"/coded{number}": f"Sent as {name}" for number, name in enumerate(CODINGS)}
# The first one's key is `/a` to pywb and `/a/` to ReplayWeb.page, and the others sort between.
TEXTS |= {target: f"At {target}" for target in ("/a/", "/a-1", "/a-2", "/a-3", "/a.html")}
# These keep it out of the index's first block, which the home page has loaded.
TEXTS |= {f"/{digit}": f"At /{digit}" for digit in range(4)}
READ_THE_SIGNATURES_VERDICT = """async () => {
    const result = (ask) => new Promise((done) => (ask.onsuccess = () => done(ask.result)));
    const { name } = (await indexedDB.databases()).find(({ name }) => name.startsWith("db:"));
    const checks = (await result(indexedDB.open(name))).transaction("verification");
    return (await result(checks.objectStore("verification").get("signature")))?.matched;
}"""
START_THE_WORKER = """async () => {
    const registration = await navigator.serviceWorker.register("/replay/sw.js?serveIndex=1");
    while (registration.active?.state !== "activated") await new Promise((r) => setTimeout(r, 50));
}"""


def coded(text, name, **more):
    body = CODINGS[name](page(text=text).encode())
    return Answer(body, "text/html", headers={"Content-Encoding": name}, **more)


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    routes = {target: page(text=text) for target, text in TEXTS.items()}
    routes |= {f"/coded{n}": coded(f"Sent as {name}", name) for n, name in enumerate(CODINGS)}
    routes |= {"/": page(*TEXTS, "/lost", text="Welcome", images=["/dot.png"]), "/dot.png": PNG}
    origin = Origin(routes | {"/lost": coded("No such page", "zstd", status=404)})
    folder = tmp_path_factory.mktemp("readers") / "copy"
    private_crawl(origin.url(), folder)
    origin.close()
    return folder, origin.url("")


def ranged(data):
    def answer(asked):
        first, _, last = asked.headers.get("Range", "").removeprefix("bytes=").partition("-")
        if not first:
            return Answer(data, headers={"Accept-Ranges": "bytes"})
        part = data[int(first) : int(last) + 1 if last else None]
        extent = f"bytes {first}-{int(first) + len(part) - 1}/{len(data)}"
        return Answer(part, status=206, headers={"Content-Range": extent})

    return answer


def check_in_replayweb(serve, chromium, package, base):
    bundles = ROOT / ".replayweb"
    assert bundles.exists(), "the tests need ReplayWeb.page; scripts/replayweb-env unpacks it"
    embed = f'<replay-web-page source="/site.wacz" url="{base}/" embed="replayonly" noCache>'
    reader = serve(
        {
            "/": f'<!doctype html><script src="/ui.js"></script>{embed}</replay-web-page>',
            "/blank": page(),
            "/ui.js": Answer((bundles / "ui.js").read_bytes(), "text/javascript"),
            "/site.wacz": ranged(package.read_bytes()),
        },
        fallback=lambda asked: (
            Answer((bundles / "sw.js").read_bytes(), "text/javascript")
            if asked.target.startswith("/replay/sw.js")
            else None
        ),
    )
    with watched(chromium) as tab:
        # On a busy machine, ReplayWeb.page can open its frame before its worker is there to answer.
        tab.goto(reader.url("/blank"))
        tab.evaluate(START_THE_WORKER)
        tab.goto(reader.url())
        shown = tab.frame_locator("iframe").frame_locator("wr-coll-replay iframe").locator("body")
        shown.get_by_text("Welcome").wait_for()
        assert shown.locator("img").evaluate("image => image.decode().then(() => image.width)") == 1
        read = "(_, target) => fetch(target).then((answer) => answer.text())"
        for target, text in TEXTS.items():
            assert text in shown.evaluate(read, target)
        shown.locator("a[href$=coded3]").click()
        shown.get_by_text("Sent as zstd").wait_for()
        return tab.evaluate(READ_THE_SIGNATURES_VERDICT)


def test_replayweb_page_shows_a_wacz_and_accepts_its_signature(copy, serve, chromium, tmp_path):
    folder, base = copy
    run(["openssl", "ecparam", "-name", "secp384r1", "-genkey", "-out", tmp_path / "key.pem"])
    sitecopy("export", folder, tmp_path / "site.wacz", "--sign", tmp_path / "key.pem")
    with zipfile.ZipFile(tmp_path / "site.wacz") as package:
        assert max(member.extract_version for member in package.infolist()) < zipfile.ZIP64_VERSION
    assert check_in_replayweb(serve, chromium, tmp_path / "site.wacz", base) is True


def test_replayweb_page_shows_a_wacz_with_zip64_and_many_index_blocks(
    copy, serve, chromium, tmp_path, monkeypatch
):
    folder, base = copy
    monkeypatch.setattr(wacz, "_MOST_WITHOUT_ZIP64", 0)
    monkeypatch.setattr(index_blocks, "_BLOCK_LINES", 2)
    with Store.open(folder) as store:
        export(Site(store, runs.get(store, 1)), tmp_path / "site.wacz")
    check_in_replayweb(serve, chromium, tmp_path / "site.wacz", base)


def test_pywb_and_warcio_read_every_coding(copy, tmp_path):
    folder, base = copy
    warc = tmp_path / "site.warc.gz"
    sitecopy("export", folder, warc)
    with warc.open("rb") as file:
        bodies = {
            record.rec_headers["WARC-Target-URI"]: record.content_stream().read()
            for record in ArchiveIterator(file, check_digests="raise")
            if record.rec_type == "response"
        }
    assert b"Sent as zstd" in bodies[f"{base}/coded3"]
    assert b"No such page" in bodies[f"{base}/lost"]
    with pywb(tmp_path, [warc], warc.with_name("site.cdxj")) as prefix:
        for target, text in TEXTS.items():
            assert text.encode() in fetch(prefix, f"/c/{base}{target}").body
