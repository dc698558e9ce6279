"""Which URLs a crawl asks for, and what `why` says of the others."""

import gzip
import threading

from tests.commands import crawl, rows, sitecopy, tree, why
from tests.origin import PNG, Answer, page, redirect


def test_a_folder_is_copied_with_its_requisites_from_anywhere(serve, out):
    other = serve({"/i.png": PNG, "/": page()}, address="127.0.0.2")
    home = page("/blog/", other.url(), "a.html", images=[other.url("/i.png")])
    site = serve(
        {
            "/docs": redirect("/docs/", 301),
            "/docs/": '<link rel=stylesheet href="/css/a.css">' + home,
            "/docs/a.html": page(),
            "/css/a.css": "@import 'b.css';",
            "/css/b.css": "p{background:url(/p.png)}",
            "/p.png": PNG,
        }
    )
    for _ in range(2):
        done = crawl(site.url("/docs"), out)
        assert set(site.targets()) == set(site.routes)
        assert set(other.targets()) == {"/i.png"}
    assert "1 URL by no_parent\n    To include:\n" in done.stdout
    assert " -a no_parent=false\n" in done.stdout
    answer = sitecopy("why", out, site.url("/blog/")).stdout
    for fact in ("no_parent", site.url("/docs/"), "--parent"):
        assert fact in answer
    assert why(out, other.url())["remedy"] == "span_hosts=true"
    assert why(out, site.url("/p.png"))["verdict"] == "saved"
    assert why(out, site.url("/never"))["outcome"] == "unknown"


def test_a_redirected_start_moves_the_scope(serve, out):
    third = serve({"/": page()}, address="127.0.0.3")
    www = serve({"/b": page()}, address="127.0.0.2")
    bare = serve({"/": redirect(www.url(), 301)})
    www.routes["/"] = page("/b", third.url())
    crawl(bare.url(), out)
    assert www.targets() == ["/", "/b"]
    assert not third.log
    assert f"url={www.directory}/index.html" in (out / "index.html").read_text()


def test_domains_and_exclusions_bind_requisites_and_redirects(serve, out):
    other = serve(address="127.0.0.2")
    site = serve(
        {
            "/": page("away", "hidden", "barred", images=[other.url("/i.png")]),
            "/away": redirect(other.url("/x")),
            "/hidden": redirect("/private/x"),
            "/barred": redirect("/robots/x"),
            "/robots.txt": "User-agent: *\nDisallow: /robots/",
        }
    )
    crawl(site.url(), out, domains="127.0.0.1", exclude_directories="/private")
    assert not other.log
    assert set(site.targets()) == {"/", "/away", "/hidden", "/barred"}
    rules = {url: row["rule"] for url, row in rows(out, "--status", "refused").items()}
    assert rules == {
        other.url("/i.png"): "domains",
        other.url("/x"): "domains",
        site.url("/private/x"): "exclude_directories",
        site.url("/robots/x"): "robots",
    }


def test_a_url_counts_at_its_least_depth_even_if_that_way_is_slow(serve, out):
    reached = threading.Event()

    def slow(_):
        reached.wait(60)
        site.closing.wait(0.3)
        return page("x")

    def x(_):
        reached.set()
        return page("y")

    site = serve({"/": page("slow", "a"), "/slow": slow, "/a": page("b"), "/b": page("x"), "/x": x})
    site.routes["/y"] = page("z")
    crawl(site.url(), out, level=3)
    assert sorted(site.targets()) == ["/", "/a", "/b", "/slow", "/x", "/y"]
    assert rows(out)[site.url("/y")]["depth"] == 3
    assert why(out, site.url("/z"))["remedy"] == "level=4"


def test_a_page_first_met_as_an_image_is_read_when_it_is_linked(serve, out):
    site = serve({"/": page("a", images=["p"]), "/a": page("b"), "/b": page("p"), "/p": page("q")})
    site.routes["/q"] = page()
    crawl(site.url(), out)
    assert sorted(site.targets()) == sorted(site.routes)


def test_sitemaps(serve, out):
    site = serve({"/": page(), "/orphan": page(), "/plain": page(), "/bad.xml": "<urlset><url><lo"})
    names = ("/a.xml.gz", "/b.txt", "/bad.xml", "/none.xml")
    entries = "".join(f"<sitemap><loc>{site.url(name)}</loc></sitemap>" for name in names)
    child = f"<urlset><url><loc><![CDATA[{site.url('/orphan')}]]></loc></url></urlset>"
    site.routes |= {
        "/robots.txt": f"Sitemap: {site.url('/index.xml')}",
        "/index.xml": f"<sitemapindex>{entries}</sitemapindex>",
        "/a.xml.gz": Answer(gzip.compress(child.encode()), "application/gzip"),
        "/b.txt": site.url("/plain") + "\n",
    }
    assert "3 new" in crawl(site.url(), out).stdout
    assert {name.partition("/")[2] for name in tree(out)} == {
        "",
        "index.html",
        "orphan.html",
        "plain.html",
    }


def test_only_the_pdfs(serve, out):
    site = serve(
        {"/": page("a.html", "x.zip"), "/a.html": page("d.pdf?v=1"), "/d.pdf?v=1": b"%PDF-"}
    )
    crawl(site.url(), out, accept="pdf")
    files = tree(out)
    assert files.keys() == {"index.html", f"{site.directory}/d@v=1.pdf"}
    assert b"d@v=1.pdf" in files["index.html"]


def test_redirects_that_come_back(serve, out):
    def guarded(asked):
        if "ok=1" in asked.headers.get("Cookie", ""):
            return page(text="inside")
        return redirect("/gate")

    site = serve(
        {
            "/": page("guarded", "ping", "pong", "n/0", "local"),
            "/guarded": guarded,
            "/gate": redirect("/guarded", **{"Set-Cookie": "ok=1"}),
            "/ping": redirect("/pong"),
            "/pong": redirect("/ping"),
            "/local": redirect("file:///etc/passwd"),
        },
        fallback=lambda asked: redirect(f"{asked.target}0") if "/n/" in asked.target else None,
    )
    done = crawl(site.url(), out, code=7)
    assert "inside" in (out / site.directory / "guarded.html").read_text()
    for reason in ("a redirect loop", "too many redirects (21 in a row)", "cannot be fetched"):
        assert reason in done.stdout
    assert len(site.log) < 50


def test_robots_txt_that_cannot_be_read_allows_nothing(serve, out):
    site = serve({"/": page("a"), "/a": page(), "/robots.txt": Answer(status=503)})
    assert "robots.txt is unreachable" in crawl(site.url(), out, tries=1, code=8).stdout
    assert site.targets() == ["/"]
    site.routes["/robots.txt"] = Answer(status=403)
    crawl(site.url(), out)
    assert "/a" in site.targets()
