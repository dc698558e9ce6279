"""A document outside the start directory is saved, and the pages there are left in peace."""

import uuid

import pytest

from sitecopy.scope import linked_files
from sitecopy.web.documents import Link, Role
from sitecopy.web.headers import RawHeaders
from tests.commands import crawl, gaps, why
from tests.origin import Answer, page, redirect
from tests.scope.software import sitemap

ID = uuid.UUID(int=0x8F3A9C1B7E554D21A0B1C2D3E4F50617)


def document(name, how="attachment"):
    headers = {"Content-Disposition": f'{how}; filename="{name}"'}
    return Answer(f"%PDF-1.4 {name}", "application/pdf", headers=headers)


def saved(out):
    return {file.name for file in out.glob("[!._]*/**/*") if file.is_file()}


def test_documents_are_found_among_many_pages(serve, out):
    pages = [f"/node/{n}" for n in range(100)] + [f"/blog/a-long-title-{n}" for n in range(100)]
    documents = {
        f"/attachments/{ID}": document("Minutes.pdf", "inline"),
        "/get.php?id=3": lambda asked: (
            Answer(status=405) if asked.method == "HEAD" else document("Budget.pdf")
        ),
        "/go/7": redirect("/store/7?signed=1"),
        "/files/plan.pdf": b"%PDF-1.4",
    }
    labelled = '<a href="/node/500">Report (PDF, 2 MB)</a>'
    troubled = {"/closed": None, "/missing": None, "/broken": Answer(status=500)}
    actions = '<a href="/n/1/delete">x</a><a href="/n/2/zap" data-method="post">x</a>'
    site = serve(
        {
            "/docs/": page("a.html", *pages, *documents, *troubled, "/moved", "/")
            + labelled
            + actions,
            "/docs/a.html": page(),
            "/node/500": document("Report.pdf"),
            "/store/7?signed=1": document("Map.pdf"),
            "/moved": redirect("/node/0"),
            "/robots.txt": "User-agent: *\nDisallow: /closed",
            "/sitemap.xml": sitemap("/unlinked.pdf", "/attachments/9"),
        }
        | dict.fromkeys(pages, page("/files/further.pdf"))
        | documents
        | troubled,
        etags=True,
    )
    names = {"Minutes.pdf", "Budget.pdf", "Map.pdf", "plan.pdf", "Report.pdf"}
    for _ in range(2):
        assert "Complete within its rules" in crawl(site.url("/docs/"), out, tries=1).stdout
        assert saved(out) == names | {"index.html", "a.html"}
        methods = [asked.method for asked in site.log if asked.target in pages]
        assert methods == ["HEAD"] * len(methods)
        assert len(methods) < 30
        assert not {"/", "/n/1/delete", "/n/2/zap", "/closed"} & set(site.targets())
        held = [(asked.method, asked.status) for asked in site.asked(f"/attachments/{ID}")]
        site.log.clear()
    assert held == [("GET", 304)]
    assert why(out, site.url("/node/1"))["rule"] == "no_parent"


def test_one_find_revives_a_pattern_and_a_failure_among_documents_is_a_gap(serve, out):
    items = {f"/item/{n}": page() for n in range(1, 21)}
    items |= {"/item/12": document("a.pdf"), "/item/16": document("b.pdf")}
    site = serve({"/docs/": page(*items)} | items | {"/item/20": Answer(status=403)})
    crawl(site.url("/docs/"), out, code=8)
    assert saved(out) == {"index.html", "a.pdf", "b.pdf"}
    assert gaps(out).keys() == {"forbidden"}


def test_the_login_goes_only_to_links_that_show_a_sign_of_a_file(serve, out):
    def guarded(asked):
        return document("a.pdf") if "Cookie" in asked.headers else redirect("/login")

    routes = {
        "/docs/": page("/attachments/7", "/n/7/frob", "/files/7/frob"),
        "/attachments/7": guarded,
        "/files/7/frob": guarded,
    }
    site = serve(routes, fallback=lambda asked: None if "." in asked.target else page())
    crawl(site.url("/docs/"), out, header="Cookie: member=1")
    assert "a.pdf" in saved(out)
    assert [(x.method, x.headers["Cookie"]) for x in site.log if "frob" in x.target] == [
        ("HEAD", None)
    ] * 2
    assert [gap["url"] for gap in gaps(out)["held-back"]["examples"]] == [site.url("/files/7/frob")]


@pytest.mark.parametrize(
    ("target", "is_asked"),
    [
        ("/brochure", True),
        (f"/x/{ID}/", True),
        ("/data.zip", True),
        ("/view.html?file=a.pdf", True),
        ("/blog/", False),
        ("/about.html", False),
        ("/download/12/about.html", False),
        ("/releases/a.tar.gz", False),
        ("/wiki/File:a.png", False),
    ],
)
def test_which_addresses_are_asked_about(target, is_asked):
    assert linked_files.may_be_file(Link(f"http://h{target}", Role.PAGE, "a")) is is_asked


@pytest.mark.parametrize(
    ("kind", "disposition", "is_document"),
    [
        ("application/octet-stream", "", True),
        ("text/html", "attachment; filename=a.doc", True),
        ("text/plain", "", True),
        ("application/xml", "attachment", True),
        ("text/html", 'inline; filename="about"', False),
        ("application/json", "inline; filename=a.json", False),
        ("application/rss+xml", "", False),
    ],
)
def test_which_answers_are_documents(kind, disposition, is_document):
    headers = RawHeaders([("Content-Type", kind), ("Content-Disposition", disposition)])
    assert linked_files.is_document(headers) is is_document
