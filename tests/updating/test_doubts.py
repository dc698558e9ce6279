"""An update never makes the copy worse, and a real change still goes through."""

import gzip
import json

import pytest

from tests.commands import crawl, follow_step, gaps, headline, sitecopy, tree, why
from tests.origin import PNG, Answer, page, redirect

PAGES = [f"/p{number}.html" for number in range(5)]
FORM = "<title>Members</title><form><input name=u><input type=password name=p></form>"


def good_site():
    routes = {name: page("/", text=f"The story of {name}, at length.") for name in PAGES}
    return routes | {
        "/": page(*PAGES, "/r.pdf", images=["/i.png"]),
        "/i.png": PNG,
        "/r.pdf": "%PDF",
    }


def html(text):
    return Answer(text, "text/html")


def everywhere(answer):
    return dict.fromkeys(good_site(), answer)


def on_pages(answer):
    return dict.fromkeys(PAGES, answer)


BAD = {
    "parked": ("notice", everywhere(html("<title>Buy this domain</title>Make an offer."))),
    "parked-in-finnish": (
        "same-answer",
        everywhere(html("<title>Myynnissä</title>Tämä verkkotunnus on myytävänä.")),
    ),
    "parked-with-links": (
        "same-answer",
        everywhere(html("<title>Hyvä osoite</title>Tee tarjous. <a href=/tarjous>Tarjous</a>"))
        | {"/tarjous": html("<title>Hyvä osoite</title>Tee tarjous. <a href=/tarjous>Tarjous</a>")},
    ),
    "parked-elsewhere": (
        "sent-away",
        everywhere(redirect("/lander", 301)) | {"/lander": html("<title>Myynnissä</title>Osta.")},
    ),
    "maintenance": ("notice", {"/p1.html": "<h1>We'll be back soon!</h1><p>Request 7f3a</p>"}),
    "themed-not-found": (
        "notice",
        {"/p1.html": f"<nav>{'Menu ' * 900}</nav><main><h1>Page not found</h1></main>"},
    ),
    "one-page-for-all": (
        "same-answer",
        on_pages(lambda asked: page(f"/?from={asked.target}", text="Sivua päivitetään. " * 100)),
    ),
    "wall": ("login-wall", on_pages(FORM)),
    "wall-by-redirect": ("login-wall", on_pages(redirect("/gate", 301)) | {"/gate": FORM}),
    "all-to-the-home-page": ("sent-away", on_pages(redirect("/", 301))),
    "empty": ("empty", on_pages("") | {"/i.png": b""}),
    "blank": ("empty", {"/p1.html": "<html><body>\n</body></html>"}),
    "page-for-file": ("page-for-file", {"/i.png": html(page()), "/r.pdf": html(page())}),
}


@pytest.mark.parametrize("name", BAD)
def test_a_doubtful_answer_replaces_and_deletes_nothing(serve, out, name):
    kind, answers = BAD[name]
    origin = serve(good_site(), etags=True)
    crawl(origin.url(), out)
    before = tree(out)
    origin.routes |= answers
    done = crawl(origin.url(), out, delete_gone=True, code=6 if kind == "login-wall" else 8)
    assert before.items() <= tree(out).items()
    assert gaps(out)[kind]["remedy"] == "accept_changes=true"
    assert "-a accept_changes_at=http" in done.stdout
    assert headline(out).startswith("Not complete")


def test_a_doubted_answer_is_in_the_history_until_it_is_accepted(serve, out, tmp_path):
    origin = serve(good_site(), etags=True)
    crawl(origin.url(), out)
    before = tree(out)
    origin.routes |= on_pages(page("/", text="Closed for the winter"))
    for _ in range(2):  # a doubted answer's validators must not vouch for the good file
        crawl(origin.url(), out, code=8)
        assert tree(out) == before
    assert why(out, origin.url("/p1.html"))["gaps"][0]["kind"] == "same-answer"
    assert not any(
        json.loads(sitecopy("diff", out, "--json").stdout)[k] for k in ("changed", "gone")
    )
    sitecopy("export", out, tmp_path / "a.warc.gz")
    records = gzip.decompress((tmp_path / "a.warc.gz").read_bytes()).split(b"WARC/1.1")
    doubted = [record for record in records if b"winter" in record]
    assert len(doubted) == 5
    assert all(b"Target-URI: urn:sitecopy:set-aside:http" in record for record in doubted)
    crawl(origin.url(), out, accept_changes=True)
    assert b"winter" in tree(out)[f"{origin.directory}/p1.html"]
    assert headline(out) == "Complete"


def test_a_server_that_has_lost_everything_deletes_nothing(serve, out):
    origin = serve(good_site())
    crawl(origin.url(), out)
    before = tree(out)
    origin.routes.clear()
    crawl(origin.url(), out, code=8, delete_gone=True)
    assert tree(out) == before


def changed(edit):
    return {name: edit(name, good_site()[name]) for name in PAGES}


MERGED = "NEW" + "".join(good_site()[name] for name in PAGES)
HONEST = {
    "redesign": changed(lambda name, _: f"<title>New look</title>NEW {name[1:3]} in brief")
    | {"/": "<title>New look</title>NEW" + "".join(f"<a href={n}>Story {n}</a> " for n in PAGES)},
    "login-box": changed(lambda _, old: old + "NEW<form><input type=password></form>"),
    "banner": changed(lambda _, old: old + "<h1>NEW: scheduled maintenance on Sunday</h1>"),
    "gallery": changed(lambda name, _: page("/", text="NEW", images=[f"/i.png?{name[2]}"]))
    | {f"/i.png?{number}": PNG for number in range(5)},
    "article": {"/p1.html": "<title>Why your domain is for sale</title>" + "NEW words. " * 400},
    "two-merged": dict.fromkeys(PAGES[:2], redirect("/all.html", 301)) | {"/all.html": MERGED},
    "all-merged": on_pages(redirect("/all.html", 301)) | {"/all.html": MERGED},
    "restructured": dict.fromkeys(PAGES)
    | {
        "/": "<title>New</title><a href=/new/>NEW</a><img src=/i.png?2>",
        "/i.png?2": PNG,
        "/new/": page(text="NEW"),
    },
}


@pytest.mark.parametrize("name", HONEST)
def test_a_real_change_goes_through(serve, out, name):
    origin = serve(good_site())
    crawl(origin.url(), out)
    origin.routes |= HONEST[name]
    crawl(origin.url(), out)
    assert headline(out) == "Complete"
    expected = sum(isinstance(body, str) and "NEW" in body for body in HONEST[name].values())
    assert sum(b"NEW" in body for body in tree(out).values()) == expected


def test_a_later_runs_guards_leave_held_pages_alone(serve, out):
    loop = [f"/view?sid={number:032x}" for number in range(30)]
    origin = serve({"/": page(*loop)} | dict.fromkeys(loop, page("/", text="The same")))
    crawl(origin.url(), out, traps=False, aliases=False)
    before = tree(out)
    origin.log.clear()
    crawl(origin.url(), out, delete_gone=True)
    assert tree(out) == before
    assert set(origin.targets()) == {"/", *loop}


@pytest.mark.parametrize("typed", ["old", "new"])
def test_a_site_that_moves_to_https_keeps_its_names_and_history(
    serve, out, tmp_path, authority, typed
):
    old = serve(good_site())
    crawl(old.url(), out)
    before = tree(out)
    routes = good_site() | {"/": page(*PAGES, "/new.html", "/r.pdf", images=["/i.png"])}
    new = serve(
        routes | {"/new.html": page(), "/p1.html": page(text="Edited")}, tls=authority.server
    )
    old.routes, old.fallback = {}, lambda asked: redirect(new.url(asked.target), 301)
    start = (old if typed == "old" else new).url()
    said = crawl(start, out, ca_certificate=authority.path, delete_gone=True).stdout
    after = tree(out)
    assert set(after) == {*before, f"{old.directory}/new.html"}
    assert b"Edited" in after[f"{old.directory}/p1.html"]
    assert "1 new, 2 changed, 6 unchanged, 0 gone" in said
    difference = json.loads(sitecopy("diff", out, "--json").stdout)
    assert difference["changed"] == [new.url(), new.url("/p1.html")]
    assert (difference["added"], difference["gone"]) == ([new.url("/new.html")], [])
    assert "-The story" in sitecopy("diff", out, "--url", new.url("/p1.html")).stdout
    sitecopy("verify", out)
    sitecopy("restore", out, "--run", 1, "--out", tmp_path / "then")
    assert tree(tmp_path / "then") == before
    new.routes["/p2.html"] = ""
    crawl(start, out, code=8, ca_certificate=authority.path)
    assert tree(out) == after


def test_a_site_that_moves_to_www_and_back_keeps_its_names(serve, out):
    def site(asked):
        host, _, path = asked.target.removeprefix("http://").partition("/")
        if host != home:
            return redirect(f"http://{home}/{path}", 301)
        body = good_site().get(f"/{path}")
        return html(body + home) if path == "" or (path.endswith("html") and body) else body

    proxy, trees = serve(fallback=site), []
    for home in ("shop.test", "www.shop.test", "shop.test"):
        crawl("http://shop.test/", out, proxy=proxy.url(), delete_gone=True)
        trees.append(tree(out))
        assert trees[-1]["shop.test/p1.html"].endswith(f"\n{home}".encode())
    assert trees[0] == trees[2]
    assert set(trees[0]) == set(trees[1])


def long_site(**changes):
    texts = {name: " ".join(f"{name[1:3]}x{n}" for n in range(90)) for name in PAGES}
    return (
        {"/": page(*PAGES)} | {name: page("/", text=text) for name, text in texts.items()} | changes
    )


def test_a_notice_is_never_in_the_folder_though_the_update_stops_and_is_pruned(serve, out):
    origin = serve(long_site())
    crawl(origin.url(), out)
    before, seen = tree(out), []

    def notice(_):
        seen.append(tree(out))
        return page("/", text="Tijdelijk gesloten wegens verbouwing. " * 30)

    origin.routes |= on_pages(notice)
    crawl(origin.url(), out, max_pages=3, connections=1)
    assert {"stopped", "undecided"} == gaps(out).keys()
    sitecopy("prune", out, "--keep", 1)
    crawl(origin.url(), out, code=8, connections=1, wait=0.2)
    assert gaps(out)["same-answer"]["count"] == len(seen) == 5
    assert all(each == before for each in [*seen, tree(out)])


def test_a_run_made_in_small_steps_takes_a_rewritten_site(serve, out):
    origin = serve(long_site())
    crawl(origin.url(), out)
    origin.routes |= {name: long_site()[name].replace("x", "NEW") for name in PAGES}
    for _ in range(3):
        crawl(origin.url(), out, max_pages=2)
    assert sum(b"NEW" in body for body in tree(out).values()) == 5
    assert headline(out) == "Complete"


@pytest.mark.parametrize("answer", [None, redirect("/", 301), page("/", text="Chyba")])
def test_every_output_keeps_what_the_folder_keeps(serve, out, tmp_path, answer):
    origin = serve(long_site())
    crawl(origin.url(), out)
    origin.routes |= on_pages(answer)
    crawl(origin.url(), out, code=8)
    assert b'href="p3.html"' in tree(out)[f"{origin.directory}/index.html"]
    assert "p3.html" in sitecopy("search", out, "p3x77").stdout
    for name in ("site.md", "site.html"):
        sitecopy("export", out, tmp_path / name)
        assert "p3x77" in (tmp_path / name).read_text()
    sitecopy("publish", out, "--out", tmp_path / "site", "--base-url", "https://example.org/")
    assert b"p3x77" in tree(tmp_path / "site")["p3.html"]
    assert b"p3.html" not in tree(tmp_path / "site").get("_redirects", b"")


def test_an_import_is_weighed_as_a_crawl_is(serve, out, tmp_path):
    origin = serve(long_site())
    crawl(origin.url(), out)
    before = tree(out)
    origin.routes["/p1.html"] = page("/", text="Chyba")
    crawl(origin.url(), tmp_path / "later", warc_file=tmp_path / "later.warc.gz")
    said = sitecopy("import", tmp_path / "later.warc.gz", "--out", out).stdout
    assert tree(out) == before
    follow_step(out, "content-lost", said, FILE=tmp_path / "later.warc.gz")
    assert b"Chyba" in tree(out)[f"{origin.directory}/p1.html"]


@pytest.mark.parametrize("rule", [{"reject_regex": "p[12]"}, {"reject": "p1.pdf"}])
def test_what_the_user_left_out_does_not_keep_the_server_on(serve, out, tmp_path, rule):
    crawl(serve(long_site() | {"/": page(*PAGES, "/p1.pdf")}).url(), out, **rule)
    where = ("--out", tmp_path / "site", "--base-url", "https://example.org/")
    found = json.loads(sitecopy("publish", out, *where, "--json").stdout)
    assert found["can_switch_off"]
    assert [each["kind"] for each in found["findings"]] == ["excluded"]


@pytest.mark.parametrize("text", ["Chyba", "<h1>Down for maintenance</h1>"])
def test_a_page_that_is_doubted_as_its_site_moves_is_still_linked(serve, out, authority, text):
    old = serve(long_site())
    crawl(old.url(), out)
    before = tree(out / old.directory)
    new = serve(long_site() | {"/p1.html": page("/", text=text)}, tls=authority.server, etags=True)
    for _ in range(2):
        crawl(new.url(), out, code=8, ca_certificate=authority.path)
        assert tree(out / old.directory) == before
        sitecopy("verify", out)
    new.routes["/p1.html"] = long_site()["/p1.html"] + "NEW"
    crawl(new.url(), out, ca_certificate=authority.path)
    assert b"NEW" in tree(out)[f"{old.directory}/p1.html"]
