"""The process in which style sheets run: a line of JSON in for each task, and one out.

A style sheet is a stranger's program. It is given only the bodies that come with its task, and
can neither read nor write a file or a URL.
"""

from __future__ import annotations

import base64
import faulthandler
import html
import json
import sys
from typing import Any

import turbohtml
from lxml import etree

MAX_MEMORY = 2 << 30
MAX_PAGE = 64 << 20

_XHTML = "http://www.w3.org/1999/xhtml"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
# Without the right to read URLs, libxslt would not even ask the resolver, which answers them all.
_ACCESS = etree.XSLTAccessControl(
    read_file=False, write_file=False, create_dir=False, read_network=True, write_network=False
)


class _Given(etree.Resolver):  # type: ignore[misc]
    """Answers every URL itself, so that the library never looks for one."""

    def __init__(self, bodies: dict[str, bytes | None]) -> None:
        self.wanted: list[str] = []
        self._bodies = bodies

    def resolve(self, url: str, _: str, context: object) -> Any:
        if url not in self._bodies:
            self.wanted.append(url)
        return self.resolve_string(self._bodies.get(url) or b"<lacking/>", context, base_url=url)


def main(seconds: float) -> None:
    """Ends with its input, or when one task has taken `seconds`."""
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        if not 0 <= hard < MAX_MEMORY:
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for line in sys.stdin.buffer:
        faulthandler.dump_traceback_later(seconds, exit=True)
        url, sheet, encoded = json.loads(line)
        bodies = {name: body and base64.b64decode(body) for name, body in encoded.items()}
        given, page, problem = _Given(bodies), "", ""
        try:
            page = _page(url, sheet, bodies, given)
        except (etree.Error, ValueError, MemoryError) as error:
            problem = str(error).partition("\n")[0][:200] or "it needs too much memory"
        print(json.dumps([page, given.wanted, problem]), flush=True)
        faulthandler.cancel_dump_traceback_later()


def _page(url: str, sheet: str, bodies: dict[str, bytes | None], given: _Given) -> str:
    """The result as XHTML. Empty if it is other XML, which is nothing to read."""
    parser = etree.XMLParser(no_network=True, load_dtd=False, resolve_entities="internal")
    parser.resolvers.add(given)
    rules = etree.fromstring(bodies[sheet], parser, base_url=sheet)
    transform = etree.XSLT(rules, access_control=_ACCESS, regexp=False)
    result = transform(etree.fromstring(bodies[url], parser, base_url=url).getroottree())
    root, text = result.getroot(), str(result)
    if len(text) > MAX_PAGE:
        raise ValueError(f"its page is larger than {MAX_PAGE >> 20} MiB")
    if root is None:
        return _xhtml(f"<pre>{html.escape(text)}</pre>") if text.strip() else ""
    if root.tag == f"{{{_XHTML}}}html" and text.startswith("<?xml"):
        whole = str(etree.tostring(root, encoding="unicode"))
        if root.find(f"{{{_XHTML}}}head") is not None and root[0].tag == f"{{{_XHTML}}}head":
            return _DECLARATION + whole
        return _xhtml(etree.tostring(root, encoding="unicode", method="html"))
    is_data = text.startswith("<?xml") and str(root.tag).lower() != "html"
    return "" if is_data else _xhtml(text)


def _xhtml(markup: str) -> str:
    """Parsed as a browser parses HTML. The file keeps its name, so it must be XML again."""
    tree = turbohtml.parse(markup, positions=False)
    tree.remove("meta[charset], meta[http-equiv='content-type' i]")
    root = tree.select_one("html")
    assert root is not None  # the parser supplies one
    for element in (root, *root.select("*")):
        for name in [name for name in element.attrs if ":" in name or name == "xmlns"]:
            if not name.startswith(("xlink:", "xml:")):  # nothing would declare its prefix
                del element.attrs[name]
        if ":" in element.tag:
            element.unwrap()
    root.attrs["xmlns"] = _XHTML
    return _DECLARATION + root.serialize(turbohtml.Html(xml=True))
