import pytest

from tests.links.reading import SITE, find, saved, urls


@pytest.mark.parametrize(
    "sheet",
    [
        "a{background:url(@)}",
        "a{background:URL(\n '@' )}",
        "a{background:u\\72l( @ )}",
        '@import"@" screen;',
        "@IMPORT /* c */ url(@) layer(a);",
        "a{b:image-set('@' 1x, linear-gradient(red, blue) type('image/png'))}",
        "@font-face{src:local('A'),url(@#iefix) format('woff')}",
        "a{content:'it\\'s';b:url(bad url);c:url(@)}",
        "a{content:'open\n;c:url(@)}",
        "a{b:url(@",
    ],
)
def test_link(sheet):
    sheet = sheet[0] + sheet[1:].replace("@", "x.png")
    assert urls(sheet, "text/css") == ["x.png"]
    assert saved(sheet, "text/css") == sheet.replace("x.png", "S1")


@pytest.mark.parametrize(
    "sheet",
    [
        "/* url(a) */",
        "a{content:'url(a)'}",
        "a{b:myurl(a);fill:url(#g);c:url();d:url(data:image/png;base64,AA)}",
        "@namespace svg url(http://www.w3.org/2000/svg);",
    ],
)
def test_no_link(sheet):
    assert urls(sheet, "text/css") == []
    assert find(sheet, "text/css").plan == b""


def test_escapes():
    sheet = r"a{b:url(p\(1\).png);c:url(p%281%29.png);d:url('\e9 .png');e:url(f.eot?#iefix)}"
    assert urls(sheet, "text/css") == ["p(1).png", "p%281%29.png", "%C3%A9.png", "f.eot?"]
    assert saved(sheet, "text/css") == "a{b:url(S1);c:url(S2);d:url('S3');e:url(S4#iefix)}"


def test_absolute_urls_become_relative():
    sheet = f'@import url("{SITE}/b.css");p{{background:url({SITE}/i.png)}}'
    assert saved(sheet, "text/css") == '@import url("S1");p{background:url(S2)}'


@pytest.mark.parametrize("quote", ["'", "&quot;", "&#39;"])
def test_quotes_in_a_style_attribute(quote):
    page = f'<p style="background:url({quote}/a.png{quote})">'
    assert urls(page) == ["/a.png"]
    assert saved(page) == page.replace("/a.png", "S1")
