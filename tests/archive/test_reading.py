"""Exports for reading, judged by a Markdown parser and by browsers."""

import random

import pytest
import turbohtml
from markdown_it import MarkdownIt

from sitecopy.export import warc_path
from sitecopy.export.reading import formulas
from sitecopy.export.reading.markdown import page_markdown
from tests.archive.tools import private_crawl, watched
from tests.commands import crawl, sitecopy
from tests.origin import PNG, Answer, Origin, page, redirect
from tests.render.reader import shows

MARKDOWN = MarkdownIt("commonmark").enable("table")
MENU = '<nav><a href="/">Home</a> <a href="/words">Index</a></nav>'
TALL = '<div style="height: 3000px"></div>'


def framed(title, body, head=""):
    top = f'<!doctype html><title>{title}</title><link rel="stylesheet" href="/css/site.css">{head}'
    return f"{top}<main><h1>{title}</h1>{body}</main>{MENU}"


def links(*targets):
    return " ".join(f'<a href="{target}">to {target}</a>' for target in targets)


SITE = {
    "/": framed("Home", links("/z/", "/old", "/frames", "/app", "notes.pdf", "big.zip", "#end")
    + f'<img id="logo" src="logo.png">{TALL}<p id="end">The end</p>'),
    "/old": redirect("/a/"),
    "/words": framed("Words", links("/a/one", "/a/two", "/z/last", "/z/first")),
    "/z/": framed("Part Z", links("first", "last", "/a/two#été")),
    "/z/first": framed(
        "First",
        '<img id="lazy" class="lazyload" data-src="../logo.png" src="data:,">'
        '<noscript><img src="../logo.png"></noscript>'
        '<img src="/lost.png" onerror="document.title=1">'
        '<script>document.title = "ran"</script>'
        '<p>sitecopy-file:00000000000000000000 &lt;/script></p>',
        "<style>h1 { color: rgb(0, 0, 255) }</style>",
    ),
    "/z/last": framed("Last", links("/a/two")),
    "/a/": framed("Part A", links("one", "two")),
    "/a/one": Answer(framed("Один", "<p>Привет</p>").encode("koi8-r"), "text/html; charset=koi8-r"),
    "/a/two": framed("Two", f'{TALL}<h2 id="été">Summer</h2>{TALL}'),
    "/frames": '<title>Frames</title><frameset><frame src="/a/" name="Side"></frameset>',
    "/app": '<!doctype html><title>App</title><div id="root"></div><script src="/app.js"></script>',
    "/app.js": Answer(b"root.textContent = 'Built by a script'", "text/javascript"),
    "/css/site.css": Answer(
        b'@import "more.css"; main { background: url(../logo.png) }'
        b'p::after { content: "</style>" }',
        "text/css",
    ),
    "/css/more.css": Answer(b'@import "site.css"; h1 { color: rgb(255, 0, 0) }', "text/css"),
    "/logo.png": PNG,
    "/notes.pdf": Answer(b"%PDF-1.4 notes", "application/pdf"),
    "/big.zip": Answer(random.Random(1).randbytes(300_000), "application/zip"),
}  # fmt: skip


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    origin = Origin(SITE)
    folder = tmp_path_factory.mktemp("reading") / "copy"
    private_crawl(origin.url(), folder)
    origin.close()
    return folder, origin.url("")


def read(markup, url="http://example.org/a/b"):
    """The tree that a Markdown reader makes of a page's export."""
    return turbohtml.parse(MARKDOWN.render(page_markdown(turbohtml.parse(markup), url)))


def texts(tree, selector):
    return [element.text for element in tree.select(selector)]


def test_markdown_has_each_page_once_in_the_order_of_a_book(copy, tmp_path):
    folder, base = copy
    said = sitecopy("export", folder, tmp_path / "site.md").stdout
    tree = turbohtml.parse(MARKDOWN.render((tmp_path / "site.md").read_text("utf-8")))
    assert texts(tree, "h1") == [
        *("Home", "Part Z", "First", "Last", "Part A", "Один", "Two", "Frames", "App", "Words")
    ]
    assert texts(tree, "h1 + p a")[:3] == [f"{base}/", f"{base}/z/", f"{base}/z/first"]
    assert "Привет" in tree.text
    assert "Index" not in tree.text
    assert tree.select(f"a[href='{base}/a/two#%C3%A9t%C3%A9']")
    assert len(tree.select(f"img[src='{base}/logo.png']")) == 2
    assert "1 page built by scripts" in said
    assert f"{base}/app" in said


def test_markdown_keeps_tables_code_and_links():
    tree = read(
        "<title>Tides - Site</title><h1>Tides<a href='#t'>¶</a></h1><h1>Other</h1><h2>Part</h2>"
        "<table><tr><th>Port<th>m<sup>2</sup><tr><td><a href='../x y'>a|b</a><td>4</table>"
        "<div class='highlight-python'><pre><span class=linenos>1</span>if a:\n  ```</pre>"
        "<button>Copy</button></div><video src='v.mp4'></video>"
    )
    assert [texts(tree, level) for level in ("h1", "h2", "h3")] == [
        ["Tides - Site"],
        ["Other"],
        ["Part"],
    ]
    assert texts(tree, "th, td") == ["Port", "m2", "a|b", "4"]
    assert texts(tree, "th sup") == ["2"]
    assert texts(tree, "pre > code.language-python") == ["if a:\n  ```\n"]
    assert "Copy" not in tree.text
    addresses = [link.attr("href") for link in tree.select("a")]
    assert addresses[1:] == ["http://example.org/x%20y", "http://example.org/a/v.mp4"]


def test_a_table_that_lays_out_a_page_is_undone_and_one_of_data_is_not():
    data = "<table><tr><td>1<td>2<tr><td>3<td>4</table>"
    tree = read(f"<table><tr><td>Side<td><h2>News</h2>{data}</table>")
    assert texts(tree, "body > h2") == ["News"]
    assert texts(tree, "th, td") == list("1234")


def test_a_sites_text_stays_text_in_markdown():
    chance = random.Random(3)
    pieces = [*"#*_`[]()<>|\\!-&~= a", "<script>", "<img src=x onerror=y>", "1.", "&amp;", "---"]
    for _ in range(300):
        text = " ".join(f"x{''.join(chance.choices(pieces, k=6))}"[1:].split()) or "x"
        shown = turbohtml.escape(text)
        tree = read(
            f"<title>{shown}</title><p>{shown}</p><table><tr><th colspan=2 onclick=x>{shown}"
            "<tr><td><a href=' javascript:x'>j</a><td><form><input autofocus onfocus=x></table>"
        )
        assert texts(tree, "h1, h1 + p + p, th") == [text] * 3
        assert not tree.select("script, img, form, input, [onclick], [href*=javascript]")


def test_one_html_file_shows_a_site_and_asks_for_nothing(copy, browser, tmp_path):
    folder, base = copy
    said = sitecopy("export", folder, tmp_path / "site.html", "--max-size", "1m").stdout
    assert "1 file linked on the web" in said
    assert f"{base}/lost.png" in said
    colour = "getComputedStyle(document.querySelector('h1')).color"
    with watched(browser) as tab:
        tab.goto((tmp_path / "site.html").as_uri())
        assert tab.evaluate(colour) == "rgb(255, 0, 0)"
        assert tab.evaluate("logo.naturalWidth") == 1
        assert tab.get_attribute("text=to big.zip", "href") == f"{base}/big.zip"
        with tab.expect_download() as saving:
            tab.click("text=to notes.pdf")
        assert saving.value.suggested_filename == "notes.pdf"
        assert saving.value.path().read_bytes() == b"%PDF-1.4 notes"

        tab.click("text=to /z/")
        tab.click("text=to first")
        assert tab.evaluate("lazy.decode().then(() => document.images.length)") == 2
        assert (tab.evaluate("document.title"), tab.evaluate(colour)) == ("First", "rgb(0, 0, 255)")
        assert "sitecopy-file:00000000000000000000 </script>" in tab.inner_text("main")
        background = "getComputedStyle(document.querySelector('main')).backgroundImage"
        assert "data:image/png" in tab.evaluate(background)

        tab.go_back()
        tab.click("text=to /a/two")
        for _ in range(2):
            tab.wait_for_function("() => Math.abs(window.été?.getBoundingClientRect().top) < 1")
            tab.reload()

        tab.click("text=All pages")
        assert tab.eval_on_selector_all("li", "all => all.length") == 10
        tab.click("text=Frames")
        link = "frames[0]?.document.links[0]"
        tab.wait_for_function(f"() => {link}?.text == 'to one'")
        tab.evaluate(f"{link}.click()")
        shows(tab, "Привет")
        tab.click("text=Home")
        tab.click("text=to /old")
        shows(tab, "Part A")
        assert [url for url in tab.requests if url.startswith("http")] in ([], [f"{base}/lost.png"])
        # Firefox counts it as an error that the file's own policy kept the picture from loading.
        assert [error for error in tab.errors if "/lost.png" not in error] == []


def test_one_page_needs_no_script(copy, chromium, tmp_path):
    folder, base = copy
    sitecopy("export", folder, tmp_path / "page.html", "--page", f"{base}/")
    assert "<script" not in (tmp_path / "page.html").read_text("utf-8")
    with watched(chromium, java_script_enabled=False) as tab:
        tab.goto((tmp_path / "page.html").as_uri())
        assert tab.get_by_text("to /old").get_attribute("href") == f"{base}/a/"
        tab.get_by_text("to #end").click()
        assert tab.evaluate("scrollY") > 2000


def test_what_scripts_built_is_exported_once_it_is_rendered(serve, out, tmp_path):
    shadow = "root.attachShadow({mode: 'open'}).innerHTML = '<h2>Built by a script</h2>'"
    site = serve({"/": SITE["/app"], "/app.js": Answer(shadow.encode(), "text/javascript")})
    crawl(site.url(), out, render="always", freeze="always", interact=False, code=None)
    for name, built in (("a.md", "## Built by a script"), ("a.html", "<h2>Built by a script")):
        assert "scripts" not in sitecopy("export", out, tmp_path / name).stdout.partition("\n")[2]
        assert built in (tmp_path / name).read_text("utf-8")


def test_a_script_built_page_that_is_not_frozen_gives_the_text_that_it_showed(serve, out, tmp_path):
    site = serve({"/": SITE["/app"], "/app.js": SITE["/app.js"]})
    crawl(site.url(), out, render="auto", interact=False)
    assert "as plain text" in sitecopy("export", out, tmp_path / "a.md").stdout
    assert "Built by a script" in (tmp_path / "a.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("x.html", "--max-size", "2k"), 3, "Choose pages with --page"),
        (("x.md", "--page", "http://example.org/"), 2, "the copy has no such page"),
        (("x.zip", "--page", "http://example.org/"), 2, "only for a .md or .html file"),
    ],
)
def test_an_export_that_cannot_be_made_leaves_the_old_file(
    copy, tmp_path, arguments, code, message
):
    name, *flags = arguments
    (tmp_path / name).write_text("old")
    assert message in sitecopy("export", copy[0], tmp_path / name, *flags, code=code).stderr
    assert (tmp_path / name).read_text() == "old"


def test_warc_file_is_never_an_export_for_reading():
    assert warc_path("index.html").name == "index.html.warc.gz"


@pytest.mark.parametrize(
    ("markup", "formula"),
    [
        ("<math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>", "(1)/(x^(2))"),
        ('<math alttext="a_b"><mi>a</mi></math>', "a_b"),
        (
            "<span><math><semantics><mi>π</mi><annotation encoding='application/x-tex'>\\pi"
            "</annotation></semantics></math></span><span aria-hidden=true>π</span>",
            "\\pi",
        ),
        ('<script type="math/tex; mode=display">a < b</script>', "a < b"),
    ],
)
def test_a_formula_becomes_code(markup, formula):
    tree = turbohtml.parse(f"<p>So {markup}.")
    formulas.show_tex(tree)
    formulas.flatten_mathml(tree)
    assert (texts(tree, "code"), texts(tree, "p")) == ([formula], [f"So {formula}."])


def test_markdown_keeps_a_pages_own_text_wherever_it_stands_and_lists_what_it_drops(
    serve, out, tmp_path
):
    own = {
        "/hero": "<header><h1>Hotel</h1><p>Shut until KEPT May.</p></header><main>Rooms</main>",
        "/post": '<div class="content sidebar"><h2>Regatta</h2><p>The KEPT Heron won.</p></div>',
        "/menu": '<main><ul class="menu"><li><a href="/#s">KEPT Chowder, 7 euros</a></ul>.</main>',
        "/next": '<main>Text</main><div><a href="/post">FRAME the next of the posts</a></div>',
        "/sums": "<main>x<sup>12</sup> and <a href=/post>Heron</a>s, <code>n</code>th_one</main>",
        "/chart": "<main>Tides<svg><text>High water at noon on Monday</text></svg></main>",
    }
    frame = "<header><p>FRAME of the whole site</p></header>{}<footer>FRAME at the foot</footer>"
    site = {name: frame.format(markup) for name, markup in (own | {"/": page(*own)}).items()}
    origin = serve(site)
    private_crawl(origin.url(), out)
    said = sitecopy("export", out, tmp_path / "site.md").stdout
    text = (tmp_path / "site.md").read_text()
    assert (text.count("KEPT"), text.count("FRAME")) == (3, 0)
    assert "1 page with text that the export lacks" in said
    assert origin.url("/chart") in said
