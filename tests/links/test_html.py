import pytest

from sitecopy.links.find import can_hold_links
from sitecopy.web.documents import DocumentError, Role
from tests.links.reading import SITE, find, saved, short, urls


@pytest.mark.parametrize(
    ("markup", "role"),
    [
        ("<a href=@>", Role.PAGE),
        ('<A CLASS="c" HREF = "@">', Role.PAGE),
        ('<a class="c" href="@" title="t">', Role.PAGE),
        ("<area href=@>", Role.PAGE),
        ("<blockquote cite=@>", Role.PAGE),
        ("<link rel=next href=@>", Role.PAGE),
        ("<link rel=canonical href=@>", Role.PAGE),
        ("<meta http-equiv=Refresh content=\"3; URL='@'\">", Role.PAGE),
        ("<meta http-equiv=refresh content=0,@>", Role.PAGE),
        ("<link rel=sitemap href=@>", Role.SITEMAP),
        ("<link rel='alternate StyleSheet' href=@>", Role.ASSET),
        ("<link rel=apple-touch-icon href=@>", Role.ASSET),
        ("<link rel=manifest href=@>", Role.ASSET),
        ("<link rel=preload as=image imagesrcset='@ 2x'>", Role.ASSET),
        ("<img src=@>", Role.ASSET),
        ("<image src=@>", Role.ASSET),
        ("<input type=image src=@>", Role.ASSET),
        ("<video poster=@>", Role.ASSET),
        ("<audio><source src=@>", Role.ASSET),
        ("<track src=@>", Role.ASSET),
        ("<td background=@>", Role.ASSET),
        ("<script src=@></script>", Role.ASSET),
        ("<svg><image xlink:href=@ /></svg>", Role.ASSET),
        ("<svg><title/><script/><path fill='url(@#g)'/></svg>", Role.ASSET),
        ("<svg><style><![CDATA[a{fill:url(@)}]]></style></svg>", Role.ASSET),
        ("<noscript><img src=@></noscript>", Role.ASSET),
        ("<noscript><!--</noscript><img src=@>", Role.ASSET),
        ("<template><img src=@></template>", Role.ASSET),
        ("<noframes><a href=@></noframes>", Role.PAGE),
        ("<iframe srcdoc='<img src=&quot;@&quot;>'></iframe>", Role.ASSET),
        ("<iframe src=@></iframe>", Role.FRAME),
        ("<frameset><frame src=@>", Role.FRAME),
        ("<object data=@>", Role.FRAME),
        ("<embed src=@>", Role.FRAME),
        ("<form action=@ method=GET enctype='multipart/form-data'>", Role.INERT),
        ("<button formaction=@>", Role.INERT),
        ("<a ping=@>", Role.INERT),
        ("<<a href=@>>", Role.PAGE),
        ("<a/href=@ href=second>", Role.PAGE),
        ('<a title=">"href="@">', Role.PAGE),
        ("<!--><a href=@>", Role.PAGE),
    ],
)
def test_link_is_found_and_only_it_changes(markup, role):
    page = markup.replace("@", "x")
    assert [(short(link.url), link.role) for link in find(page).links] == [("x", role)]
    assert saved(page) == markup.replace("@", "S1")
    assert saved(page, targets={}) == markup.replace("@", SITE + "/dir/x")


@pytest.mark.parametrize(
    "page",
    [
        "<!-- <a href=x> -->",
        "<!--[if IE]><img src=x><![endif]-->",
        "<textarea><a href=x></textarea>",
        "<title><a href=x></title>",
        "<plaintext></plaintext><a href=x>",
        "<script><!--<script></script><a href=x></script>",
        "<svg><![CDATA[ > <a href=x> ]]></svg>",
        "<p title='<a href=x>'>",
        '<a href="x',
        '<a href="#top"><a href=""><img src=""><form action="">',
        '<a href="tel:+100"><a href=mailto:a@b><img src="data:image/gif,GIF">',
        '<a href="file:///etc/passwd"><img src=" FILE:/x"><a href="http://[bad">',
        "<div href=x src=y>",
        '<img data-label=a.b data-version=1.2 data-root=../ data-json=\'{"a":"b.png"}\'>',
        "<select><option value=1.5><option value=en/us>",
        "<meta http-equiv=refresh content=5>",
    ],
)
def test_no_link(page):
    assert urls(page) == []
    assert saved(page) == page


@pytest.mark.parametrize(
    ("written", "url"),
    [
        (" a\n\tb.html ", "ab.html"),
        ("a&#46;html?x=1&amp;y=2&copy=3", "a.html?x=1&y=2&copy=3"),
        ("caf&eacute;", "caf%C3%A9"),
        ("..\\up\\a.html", "/up/a.html"),
        ("http:other.html", "other.html"),
        ("//cdn.test/x", "http://cdn.test/x"),
        ("?q", "page.html?q"),
        ("a #b", "a%20"),
        ("http://user:secret@site.test/x", "/x"),
        ("ftp://files.test/x", "ftp://files.test/x"),
    ],
)
def test_odd_reference(written, url):
    assert urls(f'<a href="{written}">') == [url]


def test_relative_is_as_written():
    page = "".join(f'<a href="{x}">' for x in ("a", "../b", "/c", "//site.test/d", SITE + "/e"))
    assert [link.relative for link in find(page).links] == [True, True, False, False, False]


def test_srcset_keeps_descriptors_and_commas():
    page = '<img src=a.png srcset="/w_3,c_4/b.png 2x, /c.png 3x,d.png, data:a/b,c 9w">'
    assert urls(page) == ["a.png", "/w_3,c_4/b.png", "/c.png", "d.png"]
    assert saved(page) == '<img src=S1 srcset="S2 2x, S3 3x,S4, data:a/b,c 9w">'


@pytest.mark.parametrize(
    "markup",
    [
        "<img data-src=@>",
        "<img data-lazy-srcset='@ 2x'>",
        "<img data-img-large=@ data-label=a.b>",
        "<div data-bg='url(@)'>",
        "<my-image src=@>",
        "<meta property=og:image content=@>",
        "<select><option value=@>",
        "<object><param name=movie value=@>",
        "<script type=text/template><img src=@></script>",
    ],
)
def test_guess_is_rewritten_when_saved(markup):
    page = markup.replace("@", "/big.jpg")
    assert [(short(link.url), link.guess) for link in find(page).links] == [("/big.jpg", True)]
    assert saved(page) == markup.replace("@", "S1")


def test_guess_that_was_not_saved_stays():
    assert saved("<p data-file=a.png>", targets={}) == "<p data-file=a.png>"


def test_applet():
    page = "<applet codebase=java code=org.Clock.class archive='a.jar, b.jar'>"
    assert urls(page) == ["java/org/Clock.class", "java/a.jar", "java/b.jar"]
    assert saved(page) == page


def test_first_base_applies_to_the_whole_page_and_is_dropped():
    page = '<a href="a"><base href="/x/" target=_top><base href=/y/><a href="#f">'
    assert urls(page) == ["/x/a", "/x/"]
    assert find(page).base == SITE + "/x/"
    assert saved(page) == '<a href="S1"><base target=_top><a href="S2#f">'


def test_srcdoc_has_its_own_base():
    page = '<iframe srcdoc="<base href=in/><img src=a>"></iframe><img src=b>'
    assert urls(page) == ["in/a", "b"]


def test_tags():
    page = "<p style='background:url(a)'><style>p{background:url(b)}</style><IMG src=c>"
    assert [link.tag for link in find(page).links] == ["", "style", "img"]


def test_title_and_robots():
    document = find("<title> A &amp;\n B</title><meta name=ROBOTS content='noindex, NoFollow'>")
    assert (document.title, document.nofollow) == ("A & B", True)
    assert not find("<meta name=robots content=noindex>").nofollow


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<div id=app></div><script src=a.js></script>", True),
        ("<h1>Our little application</h1><app-root>Loading…</app-root><script></script>", True),
        ("<div id=app></div>", False),
        ("<p>A short page, but a whole one.</p><script src=a.js></script>", False),
        ("<div id=ad></div><script src=a.js></script><p>" + "word " * 99, False),
    ],
)
def test_script_built(page, expected):
    assert find(page).script_built is expected


def test_xhtml_has_empty_scripts():
    page = '<?xml-stylesheet href="s.xsl"?><html><script src="a"/><img src="b"/></html>'
    assert sorted(urls(page, "application/xhtml+xml")) == ["a", "b", "s.xsl"]


def test_what_is_a_document():
    assert can_hold_links("image/svg+xml", SITE + "/a", Role.ASSET)
    assert can_hold_links("application/gzip", SITE + "/a", Role.SITEMAP)
    assert not can_hold_links("text/plain", SITE + "/a.txt", Role.PAGE)
    assert find(b"<a href=x>", "image/png") is None


def test_limits():
    with pytest.raises(DocumentError, match="nest"):
        find("<script type=text/template>" * 99)
    with pytest.raises(DocumentError, match="base URL"):
        find(f"<base href={'a' * 20_000}/><a href=b>")
    with pytest.raises(DocumentError, match="add up"):
        find(f"<base href={'a' * 16_000}/>" + '<a href="b">' * 20_000)
