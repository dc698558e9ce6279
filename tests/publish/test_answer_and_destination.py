import json
import tarfile

import pytest

from sitecopy.config.options import Options
from sitecopy.errors import SitecopyError
from sitecopy.publish.directory import LIST, publishing
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from tests.commands import ROOT, crawl, sitecopy, tree
from tests.origin import page


def publish(copy, out, *flags, base="https://new.test", **keywords):
    return sitecopy("publish", copy, "--out", out, "--base-url", base, *flags, **keywords)


def test_a_whole_site_may_be_switched_off(serve, out, tmp_path):
    origin = serve({"/blog/": page("a.html", "missing.html"), "/blog/a.html": "<body><p>Caf\xe9"})
    crawl(origin.url("/blog/"), out, code=8)
    done = publish(out, tmp_path / "site", "--banner", base=origin.url("/blog"))
    assert "Can I switch the server off? Yes.\n" in done.stdout
    assert not done.stderr
    files = tree(tmp_path / "site")
    assert b'href="/blog/a.html"' in files["index.html"]
    assert b'<body><div id="sitecopy-banner"' in files["a.html"]


def test_what_the_copy_lacks_keeps_the_server_on(serve, out, tmp_path):
    routes = {"/robots.txt": "User-agent: *\nDisallow: /docs/private\n"}
    origin = serve(routes | {"/docs/": page("/shop/", "private", "a"), "/docs/a": page()})
    crawl(origin.url("/docs/"), out, header="Authorization: Bearer 123")
    done = publish(out, tmp_path / "site", "--json", "--behind-login")
    result = json.loads(done.stdout)
    assert (result["can_switch_off"], result["behind_login"]) == (False, True)
    assert [gap["kind"] for gap in result["gaps"]] == ["robots"]
    assert result["findings"][0]["urls"][0]["url"] == origin.url("/shop/")
    files = tree(tmp_path / "site")
    assert origin.url("/shop/").encode() in files["docs/index.html"]
    assert b'data-target="/docs/"' in files["index.html"]


def test_a_released_copy_can_be_published(tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/copy-0.1.0.tar.gz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    (store,) = (tmp_path / "old").rglob(".sitecopy")
    publish(store.parent, tmp_path / "site")
    assert (tmp_path / "site/index.html").exists()


def write(out, copy, *names):
    if not copy.exists():
        with Store.create(copy) as store:
            runs.begin(store, Options(), {})
            store.commit()
    with Store.open(copy) as store, publishing(out, store) as draft:
        for name in names:
            draft.write_text(name, "ours")


def test_publishing_again_replaces_only_its_own_files(tmp_path):
    out, copy = tmp_path / "site", tmp_path / "copy"
    (out / ".git").mkdir(parents=True)
    (out / ".git/HEAD").write_text("theirs")
    write(out, copy, "a", "b/c", "stale/page")
    (out / "CNAME").write_text("theirs")
    write(out, copy, "a/now-a-directory", "b")
    expected = {"a/now-a-directory", "b", "CNAME", ".git/HEAD", LIST}
    assert set(tree(out)) == expected
    assert not (out / "stale").exists()
    (out / "link").symlink_to(tmp_path / "outside")
    for name in ("CNAME", "CNAME/inside", "link/inside"):
        with pytest.raises(SitecopyError, match="is in the way"):
            write(out, copy, name)
    assert set(tree(out)) == expected


def test_a_list_that_was_tampered_with_deletes_nothing_outside(tmp_path):
    out, copy = tmp_path / "site", tmp_path / "copy"
    write(out, copy, "a")
    (tmp_path / "beside").write_text("theirs")
    listing = json.loads((out / LIST).read_text())
    (out / LIST).write_text(json.dumps(listing | {"files": ["a", "../beside"]}))
    write(out, copy, "b")
    assert (tmp_path / "beside").exists()
    (out / LIST).write_text("[1")
    with pytest.raises(SitecopyError, match="damaged"):
        write(out, copy, "b")


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("theirs", "did not write"),
        ("theirs/notes.txt", "is a file"),
        ("theirs/notes.txt/site", "is a file"),
        ("copy/site", "inside the copy"),
        ("link/site", "inside the copy"),
        (".", "holds the copy"),
    ],
)
def test_a_place_that_is_not_free_is_refused(tmp_path, out, cause):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/notes.txt").write_text("theirs")
    write(tmp_path / "first", tmp_path / "copy")
    (tmp_path / "link").symlink_to("copy")
    before = tree(tmp_path)
    with pytest.raises(SitecopyError, match=cause):
        write(tmp_path / out, tmp_path / "copy", "index.html")
    assert tree(tmp_path) == before


def test_no_link_leads_to_the_old_softwares_own_pages(serve, out, tmp_path):
    front = '<meta name="generator" content="WordPress 6"><a href="/wp-login.php">Log in</a>'
    origin = serve({"/": front + page("/about/"), "/about/": page()})
    crawl(origin.url("/"), out)
    done = publish(out, tmp_path / "site")
    assert "off? Yes, if you need none of its software's own pages.\n" in done.stdout
    assert origin.url("/wp-login.php") in done.stdout
    assert b'page=wp-login.php"' in tree(tmp_path / "site")["index.html"]
