"""The pages that a sitemap lists (sitemaps.org), without their images and translations."""

from __future__ import annotations

from xml.parsers import expat

from sitecopy.config.url_lists.entries import ListEntry, ListError
from sitecopy.util.text import plural


def entries(text: str) -> list[ListEntry]:
    reader = _SitemapReader(text)
    if reader.sitemaps:
        raise ListError(
            f"it is a sitemap index, which lists {plural(len(reader.sitemaps), 'sitemap')} and no "
            f"pages. Download a sitemap, such as {reader.sitemaps[0].url}, and give that file; or "
            "start at the site's home page, and its sitemaps are read for you"
        )
    return reader.pages


class _SitemapReader:
    """Collects each `loc` that stands directly in a `url` or a `sitemap`."""

    def __init__(self, text: str) -> None:
        self.pages: list[ListEntry] = []
        self.sitemaps: list[ListEntry] = []
        self._open: list[str] = []
        self._text: list[str] = []
        # XML forbids white space before its declaration, but many generators put some there.
        body = text.lstrip()
        self._lines_before = text.count("\n", 0, len(text) - len(body))
        self._parser = parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.append
        parser.EntityDeclHandler = self._refuse_entity
        try:
            parser.Parse(body, True)
        except expat.ExpatError as error:
            line = text.split("\n")[self._line - 1]
            near = line[max(0, error.offset - 200) : error.offset + 200].strip()
            fix = "write each & as &amp;" if "&" in near else "mend it or download it again"
            message = f"not valid XML: {expat.ErrorString(error.code)}, at {near!r}; {fix}"
            raise ListError(message, self._line) from None

    @property
    def _line(self) -> int:
        return self._lines_before + self._parser.CurrentLineNumber

    def _start(self, name: str, _attributes: object) -> None:
        self._open.append(name.rpartition(":")[2].lower())
        self._text.clear()

    def _end(self, _name: str) -> None:
        url = "".join(self._text).strip()
        if url and self._open[1:] == ["url", "loc"]:
            self.pages.append(ListEntry(f"line {self._line}", url))
        elif url and self._open[1:] == ["sitemap", "loc"]:
            self.sitemaps.append(ListEntry(f"line {self._line}", url))
        self._open.pop()

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise ListError(f"it declares the entity {name!r}; write its text in place", self._line)
