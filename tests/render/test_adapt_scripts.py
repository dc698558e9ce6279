"""Adapting JavaScript changes what it must, and nothing about what the code means."""

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from sitecopy.folder.offline.pages import Script, adapt_page, script_elements
from sitecopy.folder.offline.scripts import Import, adapt, as_classic


def adapted(code, url="http://h/s.js"):
    return as_classic(adapt(code, url)).replace(" __sitecopy", "$").replace("__sitecopy", "$")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("x=location.hash", "x=$.read(location).hash"),
        ("f(window.location)", "f($.read(window.location))"),
        ("location.href=u", "$.read(location).href=u"),
        ("x=location.href", "x=$.read($.read(location).href)"),
        ("location=u", "location=$.assigned(location,u)"),
        ("top.location=u", "$.owner(top).location=u"),
        ("x={location}", "x={location:$.read(location)}"),
        ("x=a?.location.hash", "x=$.read(a?.location)?.hash"),
        ("x=a?.href[0]", "x=$.read(a?.href)?.[0]"),
        ("import(a+b)", "$.import('http://h/s.js',a+b)"),
        ("x=import.meta.url", "x=$.meta('http://h/s.js').url"),
    ],
)
def test_changes(code, expected):
    assert adapted(code) == expected


@pytest.mark.parametrize(
    "code",
    [
        "x='location.href';y=/a.src/;z=`import(a)` // location.href",
        "a.href=b;a.src+=c;delete a.href;a.src++",
        "a.location();(a.href)();a.src`x`",
        "new a.location.Thing();new location.Thing",
        "[a.href,...a.src]=b;({x:a.src}=b);for(a.href in b);",
        "function f(location,{location:x}){var location};class A{location(){}}",
        "x={location:1,import(){}};a.import(b)",
    ],
)
def test_leaves_alone(code):
    assert adapted(code) == code


def test_static_imports_are_marked():
    pieces = adapt('import a from "./\\u0061.js";export*from\'b\';import"c";export{a}', "http://h/")
    assert [piece.specifier for piece in pieces if isinstance(piece, Import)] == [
        "./a.js",
        "b",
        "c",
    ]


WORDS = ["location", "a", ".", "?.", "href", "src", "import", "(", ")", "[", "]", "{", "}", "="]
WORDS += [" ", "\n", ";", ",", "new ", '"é"', "`", "${", "meta", " from ", "\ud800"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=20).map("".join))
def test_pieces_hold_the_original(code):
    assert "".join(getattr(piece, "was", piece) for piece in adapt(code, None)) == code


@pytest.mark.parametrize("charset", ["utf-8", "shift_jis", "windows-1251"])
def test_page_keeps_its_other_bytes(charset):
    word = "表" if charset == "shift_jis" else "да"
    page = f"<P CLASS=a>{word}\r\n<!-- <script src=s.js> --><script>f('{word}',%s)</script><b>"
    result = adapt_page((page % "a.href").encode(charset), charset, lambda _: None)
    assert result == (page % " __sitecopy.read(a.href)").encode(charset)


def test_modules_and_later_deferred_scripts_are_held():
    page = b"<script defer src=a></script><script type=module src=b></script><script defer src=c>"
    result = adapt_page(page, "utf-8", lambda src: Script(f"http://h/{src}", None))
    first, second, third = result.split(b"</script>")
    assert b"type" not in first
    assert b'type="sitecopy/module"' in second
    assert b'type="sitecopy/defer"' in third


MARKUP = ["<script>", "</script>", "<SCRIPT src=a>", "<!--", "-->", "<p>", "x", "<textarea>"]
MARKUP += ["</textarea>", "<style>", "</style>", '<i title="<b><script>">', "<i a='<script>'>"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), max_size=12).map("".join))
def test_scripts_are_found_where_a_parser_finds_them(markup):
    found = [tag for tag, _ in script_elements(markup.encode()) if tag.name == "script"]
    assert len(found) == len(turbohtml.parse(markup).select("script"))
