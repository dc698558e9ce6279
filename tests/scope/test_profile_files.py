"""A user's own profile is followed, and each fault in one is named."""

import re

import pytest

from sitecopy.errors import Exit, SitecopyError
from sitecopy.scope.profiles import files
from tests.commands import ROOT, crawl, sitecopy, why
from tests.origin import PNG, page
from tests.scope.software import any_page, sitemap

MANUAL = (ROOT / "docs/reference/profiles.md").read_text()
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_the_manuals_example_works_and_outlives_its_file(serve, out, tmp_path):
    front = page("/item/1?ref=home", "/item/1?view=print") + '<p data-zoom-id="4">'
    routes = {"/": front, "/zoom/4.png": PNG, "/export/pages.xml": sitemap("/item/2")}
    site = serve(routes, fallback=any_page)
    file = tmp_path / "catalogue.toml"
    file.write_bytes(EXAMPLE.replace("\n", "\r\n").encode("utf-16"))  # as Notepad may save it

    for options in (["--profile", file.name], []):
        site.log.clear()
        said = sitecopy("copy", site.url(), "--out", out, *options, cwd=tmp_path).stdout
        assert f"Profile: {file} (Catalogue)" in said
        assert set(site.targets()) == {*routes, "/item/1", "/item/2"}
        file.unlink(missing_ok=True)
    assert why(out, site.url("/item/1?view=print"))["detail"] == 'Catalogue\'s rule "print"'


@pytest.mark.parametrize(
    ("profile", "code", "words"),
    [("wordpres", 2, "did you mean wordpress"), ("no/such.toml", 3, "cannot read")],
)
def test_a_profile_that_is_not_there_leaves_no_folder(serve, out, profile, code, words):
    assert words in crawl(serve().url(), out, profile=profile, code=code).stderr
    assert not out.exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("# nothing\n", "it is empty"),
        ('within = "\\d"', "single quotes"),
        ("ignore_parameter = ['a']", "did you mean ignore_parameters"),
        ("lists = 3", "lists must be text"),
        ("[clutter]\nname = 'a'\nmatch = 'b'", "double brackets"),
        ("[[clutter]]\nname = 'a'", "[[clutter]] number 1: match is missing"),
        ("[[clutter]]\nname = 'a'\nmatch = ''", "not empty"),
        ("[[clutter]]\nname = 'a'\nmatch = '('", "not a valid regular expression"),
        ("[[same]]\nmatch = 'a'\nurl = '/${b}'", "${b}, which is no value or group"),
        ("[[find]]\nmatch = 'a'\nurl = 'b'\nkind = 'image'", "one of page, file, list"),
        ("[[find]]\nmatch = 'a'\nurl = 'b'\nread = 'file'", "at must say"),
        ("[[excerpt]]\nmatch = 'a'\nshown = 'b'\nat = 'c'", "match needs a group (?P<id>"),
        ("own_address = 'a'", "own_address needs a group"),
        ("[values.root]\nfind = 'a'\ndefault = '/'", "needs a group"),
    ],
)
def test_a_fault_is_named(tmp_path, text, words):
    file = tmp_path / "mine.toml"
    file.write_text(text)
    with pytest.raises(SitecopyError, match=re.escape(words)) as raised:
        files.named(str(file))
    assert raised.value.code == Exit.USAGE
    assert str(file) in str(raised.value)


@pytest.mark.parametrize("name", files.shipped())
def test_a_shipped_profile_passes_the_checks_of_a_users(name):
    file = ROOT / "sitecopy/scope/profiles" / f"{name}.toml"
    assert files.named(str(file)).clutter == files.shipped()[name].clutter
