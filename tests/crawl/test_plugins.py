"""Flash, Java and PDFs, through the real command."""

import sys
from dataclasses import replace

from sitecopy.site.snapshot import Site
from sitecopy.store import captures, runs
from sitecopy.store.catalog import Store
from tests.commands import crawl, gaps, run, sitecopy, status, tree
from tests.links import binaries as b
from tests.origin import PNG, Answer, page, redirect


def forget_plugins(out):
    """Make the store one whose maker did not look inside them."""
    with Store.open(out, write=True) as store:
        for version in list(Site(store, runs.get(store)).versions()):
            if version.capture and (parsed := captures.parsed(store, version.capture)):
                old = replace(parsed, document=replace(parsed.document, embeds=()), edition=0)
                captures.put_document(store, version.capture, old.pack())
                if parsed.document.contents:
                    store.db.execute(
                        "DELETE FROM documents WHERE capture = ?", [version.capture.id]
                    )
        store.commit()


def test_flash_site(serve, out):
    other = serve({"/stated.swf": b.movie()}, address="127.0.0.2")
    menu = b.actions(
        b.get_url("next.html") + b.get_url("/above.html") + b.get_url(other.url("/page.html")),
        b.get_url("part.swf", "_level1") + b.get_url(other.url("/stated.swf"), "_level2"),
        b.pool("absent.jpg", other.url("/guessed.jpg")),
    )
    binaries = {
        "/media/menu.swf": b.movie(menu, b.imports("library.swf"), packing="C"),
        "/media/library.swf": b.movie(),
        "/site/part.swf": b.movie(b.bytecode("film.flv", "deep.png"), packing="Z"),
        "/site/sub/part.swf": b.movie(),
    }
    files = {
        "/site/": '<embed src=/menu flashvars="xml=list.php" type=application/x-shockwave-flash>',
        "/menu": redirect("/media/menu.swf"),
        "/site/list.php": Answer('<menu><item img="/thumb.png" url="sub/"/></menu>', "text/html"),
        "/site/sub/": page(text="Words. " * 99)
        + '<script>swfobject.embedSWF("/media/menu.swf")</script>',
        "/site/next.html": page(text="next"),
        "/site/sub/next.html": page(text="another"),
        "/site/deep.png": PNG,
        "/thumb.png": PNG,
        "/media/film.flv": b"FLV\1",
    }
    site = serve(files | binaries, etags=True)
    site.routes["/site/part.swf"] = Answer(binaries["/site/part.swf"], "text/html")
    for is_update in (False, True):
        if is_update:
            forget_plugins(out)
        site.log.clear()
        crawl(site.url("/site/"), out)
        assert set(site.targets()) >= {*files, *binaries}
        assert not {"/above.html", "/media/next.html", "/media/part.swf"} & set(site.targets())
        assert set(other.targets()) == {"/stated.swf"} and gaps(out) == {}
    saved = tree(out / site.directory)
    assert all(saved[path[1:]] == body for path, body in binaries.items())


def test_applets(serve, out):
    main = b.java_class("app/Main", ["app/InSecond", "app/InThird", "app/Loose"], ["beep.au"])
    site = serve(
        {
            "/": """<applet code=app.Main codebase=java archive="one.jar, two.zip">
            <param name=pictures value="a.gif|b.gif"></applet><a href=library.jar>Download</a>
            <embed type=application/x-java-applet code=Clock.class codebase=/clock>""",
            "/java/one.jar": b.jar({"app/Main.class": main}, "lib/three.jar lib/absent.jar"),
            "/java/two.zip": b.jar({"app/InSecond.class": b.java_class("app/InSecond")}),
            "/java/lib/three.jar": b.jar({"app/InThird.class": b.java_class("app/InThird")}),
            "/java/app/Loose.class": b.java_class("app/Loose", ["app/Main", "app/Last"]),
            "/java/app/Last.class": b.java_class("app/Last"),
            "/java/beep.au": b".snd",
            "/java/a.gif": PNG,
            "/b.gif": PNG,
            "/clock/Clock.class": b.java_class("Clock", ["Clock$Hand"]),
            "/clock/Clock$Hand.class": b.java_class("Clock$Hand", ["Clock"]),
            "/library.jar": b.jar({"A.class": b.java_class("A", ["Elsewhere"])}),
        }
    )
    crawl(site.url(), out)
    assert set(site.targets()) >= set(site.routes) and status(out)["complete"]
    assert all(target in site.routes for target in site.targets() if target.endswith(".class"))
    assert "clock/Clock$Hand.class" in tree(out / site.directory)


def test_pdfs_that_an_earlier_run_saved(serve, out):
    links = ("/S/URI/URI(../a.html#top)", "/S/GoToR/F(more.pdf)/D[0/Fit]", "/S/URI/URI(mailto:a@b)")
    site = serve(
        {
            "/": page("docs/one.pdf", "broken.pdf", "cut.swf"),
            "/docs/one.pdf": b.pdf(*links, bookmark="/S/URI/URI(/b.html)"),
            "/broken.pdf": b"%PDF-1.4 and no more",
            "/cut.swf": b.movie(b.actions(b.get_url("c.html")), b.tag(6, bytes(99)))[:-50],
            "/docs/more.pdf": b.pdf(),
        }
        | {f"/{name}.html": page(text=name) for name in "abc"},
        etags=True,
    )
    crawl(site.url(), out)
    assert set(site.routes) - set(site.targets()) == {"/a.html", "/b.html", "/docs/more.pdf"}
    assert gaps(out)["not-searched"]["count"] == 1
    crawl(site.url(), out, file_links=True)
    assert set(site.routes) == set(site.targets())
    assert site.asked("/docs/one.pdf")[-1].status == 304
    assert list(gaps(out)) == ["not-searched"] and gaps(out)["not-searched"]["count"] == 2


def test_file_links_without_the_extra(serve, out):
    site = serve({"/": page()})
    code = "import sys; sys.modules['pypdfium2'] = None; import sitecopy.__main__"
    command = [sys.executable, "-c", code, "copy", site.url(), "--out", out, "--file-links"]
    assert "pip install pypdfium2" in run(command, code=2).stderr
    assert not site.log


def test_wget_does_not_look_inside(serve, tmp_path):
    movie = b.movie(b.actions(b.get_url("a.html")))
    site = serve({"/": '<embed src=m.swf flashvars="a=b.jpg">', "/m.swf": movie})
    sitecopy("wget", "-r", "-p", "-P", tmp_path, site.url())
    assert site.targets() == ["/", "/m.swf"]
