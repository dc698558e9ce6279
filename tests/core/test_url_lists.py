"""`input_file` as a table, as bookmarks and as a sitemap."""

import csv
import gzip
import io
import json
import random

import pytest

from sitecopy.config.configure import configure
from sitecopy.config.url_lists import reader
from sitecopy.config.url_lists.entries import ListError
from sitecopy.errors import SitecopyError

A, B = "http://h.test/a", "http://h.test/b?x=1&copy=2"


@pytest.fixture
def read(tmp_path):
    def read(content):
        data = content.encode() if isinstance(content, str) else content
        (tmp_path / "list").write_bytes(data)
        config = configure({"input_file": tmp_path / "list"})
        return {url: config.local_names.get(url) for url in config.options.start}

    return read


@pytest.mark.parametrize(
    "text",
    [
        f"URL,Title\n{A},About us\n{B},Node.js",
        f"Name,Link\nNode.js,{A}\nVue.js,{B}",
        f"url,name\n{A},About us\n{B},Node.js",
        f"sep=;\nTitel;Adresse\nEins, zwei;{A}\n;\n\nDrei;{B}",
        f'Links,,\nSite:,http://h.test/,\n\n#,Page URL,Note\n1,{A},"two\nlines"\n2,{B},',
        f"Image URL\tPage\n{A}.png\t{A}\n\t{B}",
        f"referrer,url\n{B},{A}\n{A},{B}",
        f"Wo,Was\n{A},Eins\n{B},Zwei",
        f"About us,{A}\nMore,{B}",
        f"URL,Title\nh.test/a,A\n,Folder\njavascript:go(),Tool\nURL,Title\n{B},B",
        f'URL, Title\n"{A}", "A, a"\n"=HYPERLINK(""{B}"",""B"")",B',
        f"| Title | URL |\n| A | {A} |\n| B | {B} |",
        f"My export\n\nLanding page\n{A}\n{B}",
        f"URL    Title\n{A}  About us\n{B}  More",
        f'{A} | About "us", #1 | Node.js\n\n{B} | {B}',
        f"{A} |\r\n{B}\t|\tnotes.txt",
        f"{A} - About us\n{B} — More; or less",
    ],
)
def test_only_the_url_column_of_a_table_counts(read, text):
    assert read(text) == {A: None, B: None}


@pytest.mark.parametrize("header", ["", "URL\n", "url,name\n", "Link,File name\n", "# url,title\n"])
def test_local_names_need_no_header_but_may_have_one(read, header):
    assert read(f"{header}{A},a.html\n{B},b.html") == {A: "a.html", B: "b.html"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"From,To\n{A},{B}", "line 1: cannot tell which column .* 'From' and 'To'; title"),
        (f"URL,Title\n{A}?x=1,2,Two", "line 2: the row has more than 2 cells.* double quotes"),
        (f'URL,Title\n{A},"Five\n{B},Six', "line 2: a quote in .* is not closed"),
        (f'URL,Title\n{A},"Five\n{B},"Six"', "line 2: a quote in .* is not closed"),
        (f"URL,Title\n{A},A\nN/A,B", "line 3: 'N/A' in column 1 is not a URL"),
        (f"Title,URL\nA,{A}\n{B}", "line 3: .* is not in column 2"),
        (f"URL,Title\n{A} {B},Both", "line 2: .* more than one URL"),
        (f"{A},My first post", "line 1: cannot tell whether ',My' is part of the URL"),
        (f"{A}|My first post", "line 1: cannot tell whether '.My' is part of the URL"),
        (f"{A} | {B}", "line 1: .* has two URLs"),
        ("URL,Title\n", "there is no URL in"),
        (b"PK\x03\x04\0\0", "save the list as CSV"),
        (gzip.compress(A.encode(), mtime=0)[:-9], "gzip file is damaged"),
        ('{"roots": {\n"a": ', "line 2: not valid JSON"),
        ("[" * 5000 + "]" * 5000, "no list of bookmarks"),
        ('<html>\n<a href="a.html">', "line 2: the link 'a.html' is relative"),
        (f"\n<urlset>\n<url><loc>{B}</loc></url></urlset>", "line 3: not valid XML.* &amp;"),
        ('<!DOCTYPE urlset [<!ENTITY a "b">]><urlset>&a;</urlset>', "declares the entity 'a'"),
        (f"<sitemapindex><sitemap><loc>{A}</loc></sitemap></sitemapindex>", f"index.* such as {A}"),
    ],
)
def test_a_doubtful_list_is_refused_with_its_line_and_the_fix(read, text, message):
    with pytest.raises(SitecopyError, match=message):
        read(text)


NETSCAPE = f"""<!DOCTYPE NETSCAPE-Bookmark-file-1>
<!-- <A HREF="http://comment.test/"> -->
<TITLE>Bookmarks</TITLE>
<DL><p><DT><H3>Café</H3>
  <DL><p><DT><A HREF="{A}#top" ICON_URI="http://h.test/favicon.ico">A</A>
  <DT><A HREF="javascript:go('http://tool.test/')">Tool</A><DT><A HREF="place:sort=8">Recent</A>
  </DL><p><DT><A HREF="{B}">B</A><DD>See http://note.test/
</DL>"""
CHROME = {
    "roots": {
        "bookmark_bar": {"children": [{"url": A}, {"children": [{"url": "chrome://flags"}]}]},
        "other": {"children": [{"name": "http://name.test/", "type": "url", "url": B}]},
        "trash": {"children": [{"url": "http://deleted.test/"}]},
    }
}
FIREFOX = {
    "children": [
        {"uri": "place:sort=8"},
        {"children": [{"uri": A, "iconUri": "http://h.test/favicon.ico"}, {"uri": B}]},
    ]
}
SITEMAP = f"""
<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="i">
<url><loc>
  {A}
</loc><image:image><image:loc>{A}.png</image:loc></image:image></url>
<url><loc><![CDATA[{B}]]></loc></url><url><loc>{B.replace("&", "&amp;")}</loc></url>
</urlset>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "text",
    [NETSCAPE, SITEMAP, *map(json.dumps, (CHROME, FIREFOX, [A, B]))],
    ids=["netscape", "sitemap", "chrome", "firefox", "array"],
)
def test_bookmarks_and_sitemaps_give_their_pages_and_nothing_else(read, text, pack, encoding):
    assert read(pack(text.encode(encoding))) == {A: None, B: None}


WORDS = ("About", "a, b", "x;y", '5" disk', "two\nlines", "Node.js", "é", "", "# 1", "URL", "a|b")
PATHS = ("/", "/a.html", "/w_3,c_4/i.png", "/p;v=1", "/?q=a,b", "/a b", "/é", "/x|y")


def test_any_table_that_a_spreadsheet_writes_gives_its_urls():
    for seed in range(400):
        choose = random.Random(seed)
        titles = choose.sample(["Title", "Notes", "Date", "#", "Tags"], choose.randint(1, 4))
        column = choose.randint(0, len(titles))
        titles.insert(column, choose.choice(["URL", "Link", "Page URL", "address", "Wo"]))
        urls = [f"https://h.test/{n}{choose.choice(PATHS)}" for n in range(choose.randint(1, 6))]
        file = io.StringIO()
        writer = csv.writer(
            file,
            delimiter=choose.choice(",;\t"),
            quoting=choose.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
            lineterminator="\n",
        )
        writer.writerows(choose.choice([[], [["Report, May"], []]]))
        writer.writerow(titles)
        for url in urls:
            writer.writerow(
                url if n == column else choose.choice(WORDS) for n in range(len(titles))
            )
            writer.writerows(choose.choice([[], [[]], [[""] * len(titles)]]))
        found = [(entry.url, entry.local_name) for entry in reader.parse(file.getvalue())]
        assert found == [(url, "") for url in urls], file.getvalue()


def test_any_text_gives_entries_or_a_message():
    pieces = (*WORDS, *',;\t\n\n"<[{ ', A, "sep=", "<urlset>", "<a href=", "Link", "h.test")
    outcomes = set()
    for seed in range(2000):
        choose = random.Random(seed)
        text = "".join(choose.choices(pieces, k=choose.randint(0, 14)))
        try:
            outcomes.add(all(entry.url for entry in reader.parse(text)))
        except ListError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
