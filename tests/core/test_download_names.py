"""The name of a download, where the server gives it in bytes of no stated charset."""

from urllib.parse import quote

import pytest

from sitecopy.web.headers import RawHeaders
from tests.commands import crawl
from tests.origin import Answer, redirect


def disposition(name, charset):
    return f'attachment; filename="{name}"'.encode(charset).decode("latin-1")


@pytest.mark.parametrize(
    ("value", "page", "name"),
    [
        (disposition("申请表.pdf", "gbk"), "gbk", "申请表.pdf"),
        (disposition("申请表.pdf", "utf-8"), "gbk", "申请表.pdf"),
        (disposition("予定表", "shift_jis") + "; size=3", "shift_jis", "予定表"),
        (disposition("план.doc", "koi8-r"), "koi8-r", "план.doc"),
        (
            f"attachment; filename={quote('план.doc', encoding='cp1251')}",
            "windows-1251",
            "план.doc",
        ),
        (disposition("café.txt", "cp1252"), "utf-8", "café.txt"),
    ],
)
def test_it_is_utf_8_or_in_the_linking_pages_charset(value, page, name):
    assert RawHeaders([("Content-Disposition", value)]).filename_in(lambda: page) == name


def test_a_crawl_knows_the_page_through_a_redirect(serve, out):
    named = {"Content-Disposition": disposition("申请表.pdf", "gbk")}
    routes = {
        "/": '<meta charset="gb2312"><a href="/go">file</a>',
        "/go": redirect("/get?id=1"),
        "/get?id=1": Answer("%PDF-1.4", "application/pdf", headers=named),
    }
    crawl(serve(routes).url(), out)
    assert [path.name for path in out.rglob("*.pdf")] == ["申请表.pdf"]
