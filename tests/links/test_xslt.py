"""A style sheet makes a page of XML, and can do nothing else."""

# ruff: noqa: E501

from xml.etree import ElementTree

import pytest

from sitecopy.links.xslt import transform
from tests.links.reading import SITE, find, short
from tests.origin import Origin

LETTER = '<?xml version="1.0" encoding="utf-8"?><letter to="b.xml">été</letter>'


def sheet(template, top="", doctype=""):
    return f"""{doctype}<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:exsl="http://exslt.org/common"
    extension-element-prefixes="exsl">{top}<xsl:template match="/">{template}</xsl:template></xsl:stylesheet>"""


def apply(rules, files=(), letter=LETTER, charset="utf-8"):
    bodies = {f"{SITE}/s/{name}": text.encode() for name, text in {"a.xsl": rules, **dict(files)}.items()}  # fmt: skip
    return transform.apply(
        letter.encode(charset), f"{SITE}/dir/a.xml", charset, f"{SITE}/s/a.xsl", bodies.get
    )


def text_of(made):
    return "".join(ElementTree.fromstring(made.page).itertext()).strip()


def test_links_are_relative_to_the_document():
    rules = sheet('<HTML><A HREF="{*/@to}"><xsl:value-of select="."/></A><img src="i.png"/></HTML>')
    made = apply(rules, charset="windows-1252")
    assert [short(link.url) for link in made.document.links] == ["b.xml", "i.png"]
    assert text_of(made) == "été"
    assert all(link.guess for link in find(rules, "text/xsl").links)


def test_included_sheets_and_other_documents():
    rules = sheet('<p><xsl:call-template name="n"/></p>', '<xsl:include href="lib/b.xsl"/>')
    inner = sheet("", """<xsl:template name="n"><xsl:value-of select="document('w.xml')"/></xsl:template>""")  # fmt: skip
    made = apply(rules.replace("<p>", "<html>").replace("</p>", "</html>"), {"lib/b.xsl": inner.replace('match="/"', 'match="x"'), "lib/w.xml": "<w>word</w>"})  # fmt: skip
    assert text_of(made) == "word"
    assert [short(url) for url in made.read] == ["/s/a.xsl", "/s/lib/b.xsl", "/s/lib/w.xml"]


@pytest.mark.parametrize(
    ("template", "top"),
    [
        ("a &lt; b", '<xsl:output method="text"/>'),
        ("<div>a &lt; b</div>", '<xsl:output method="html" encoding="iso-8859-1"/>'),
        ('<html xmlns="http://www.w3.org/1999/xhtml"><body><script/>a &lt; b</body></html>', ""),
        ('<html xmlns="http://www.w3.org/1999/xhtml"><head/><body>a &lt; b</body></html>', ""),
        ('<html xmlns:t="urn:t"><t:x t:y="1"><svg><use/></svg>a &lt; b</t:x></html>', ""),
        ('<html><xsl:text disable-output-escaping="yes">&lt;p a"b>a &amp;lt; b&lt;!-- -- --></xsl:text></html>', ""),
    ],
)  # fmt: skip
def test_every_kind_of_output_is_a_well_formed_page(template, top):
    made = apply(sheet(template, top))
    assert text_of(made) == "a < b"
    assert ElementTree.fromstring(made.page)[0].tag == "{http://www.w3.org/1999/xhtml}head"


def test_data_is_no_page_and_a_fault_is_told():
    assert apply(sheet("<data/>"))[:2] == (b"", None)
    assert apply(sheet('<xsl:value-of select="(("/>')).problem
    assert apply("not XML").problem


def test_it_reaches_no_file_and_no_server(tmp_path):
    (secret := tmp_path / "secret.xml").write_text("<a>hidden</a>")
    (rules := tmp_path / "secret.xsl").write_text(sheet("<html>hidden</html>"))
    origin, written = Origin(fallback=lambda _: "<a>hidden</a>"), tmp_path / "written"
    results = [apply(sheet(f'<exsl:document href="{written}">x</exsl:document>'))]
    for place in (secret, secret.as_uri(), origin.url("/a.xml")):
        entity = f'<!DOCTYPE a SYSTEM "{place}" [<!ENTITY e SYSTEM "{place}">]>'
        inner = {"e.xml": f"{entity}<a>&e;</a>"}
        results += [
            apply(sheet(f"""<html><xsl:copy-of select="document('{place}')"/></html>""")),
            apply(sheet("<html>&e;</html>", doctype=entity)),
            apply(sheet('<html><xsl:copy-of select="."/></html>'), letter=inner["e.xml"]),
            apply(sheet("""<html><xsl:copy-of select="document('e.xml')"/></html>"""), inner),
        ]
    for place in (rules, rules.as_uri()):
        results.append(apply(sheet("<xsl:apply-imports/>", f'<xsl:import href="{place}"/>')))
    origin.close()
    assert not any(b"hidden" in made.page or "hidden" in made.problem for made in results)
    assert not written.exists()
    assert not origin.log


def test_an_endless_sheet_is_stopped(monkeypatch):
    monkeypatch.setattr(transform, "MAX_SECONDS", 0.3)
    monkeypatch.setattr(transform, "_PROCESS", transform._Process())
    loops = '<xsl:for-each select="//*">' * 9 + "</xsl:for-each>" * 9
    assert "seconds" in apply(sheet(loops), letter=f"<a>{'<b/>' * 99}</a>").problem
    assert text_of(apply(sheet("<html>next</html>"))) == "next"
