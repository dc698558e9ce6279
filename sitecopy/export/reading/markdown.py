"""The main text of each page, in one Markdown file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import turbohtml
from turbohtml import E, Element, clean

from sitecopy.export.reading import formulas
from sitecopy.export.reading.omissions import Omission, Omissions
from sitecopy.export.reading.still import StillDocument, still_page
from sitecopy.export.secrets import secrets_of
from sitecopy.reading.content import Frame, words_in
from sitecopy.reading.main_text import FEWEST_WORDS, NAVIGATION, main_part, own_words, title_of
from sitecopy.site.contents import SiteContents
from sitecopy.site.snapshot import Site
from sitecopy.store.records import Capture
from sitecopy.web import video_hosts

_HEADINGS = "h1, h2, h3, h4, h5, h6"
_EMBEDDED = "video, audio, iframe[src], frame[src], embed[src], object[data]"
_CODE_FURNITURE = (
    "td.linenos, pre .linenos, pre .lineno, td.gutter, :has(> pre) > button, pre button"
)
_LANGUAGE = re.compile(r"(?:language|lang|highlight(?:-source)?)-(?!default$|none$)([\w+#-]+)")
_INLINE_MARKUP = re.compile(r"\\(?=_)|</?su[bp]>|\]\([^)\s]*\)")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

# A table that Markdown cannot express stays HTML, so only what is harmless is let through.
_POLICY = clean.Policy(
    tags=frozenset(
        f"{_HEADINGS}, p, div, br, hr, blockquote, pre, code, kbd, samp, var, tt, a, img, b, "
        "strong, i, em, s, del, q, sub, sup, ul, ol, li, dl, dt, dd, table, caption, thead, tbody, "
        "tfoot, tr, th, td, section, article, aside, header, footer, figure, figcaption, details, "
        "summary, address, center, form, fieldset, legend".split(", ")
    ),
    attributes={
        "a": frozenset({"href"}),
        "img": frozenset({"src", "alt"}),
        "code": frozenset({"class"}),
        "ol": frozenset({"start"}),
        **dict.fromkeys(("td", "th"), frozenset({"colspan", "rowspan", "align"})),
    },
    url_schemes=frozenset({"http", "https", "ftp", "ftps", "mailto", "tel"}),
    on_disallowed_tag=clean.OnDisallowed.STRIP,
    transform_tags={"form": "div"},
)
_STYLE = turbohtml.Markdown(
    converters={
        "sub": lambda _, text: f"<sub>{text}</sub>",
        "sup": lambda _, text: f"<sup>{text}</sup>",
    }
)


def write(site: Site, pages: Sequence[Capture], path: Path) -> Omissions:
    omissions, secrets = Omissions(), secrets_of(site)
    contents = SiteContents(site)
    destination = StillDocument(lambda link: secrets.hide(link.url))
    with open(path, "x", encoding="utf-8", newline="") as file:
        for number, page in enumerate(pages):
            tree = still_page(site, page, secrets, destination, omissions)
            frame = contents.frame_around(page)
            formulas.flatten_mathml(tree)
            wanted = _own_text(tree, frame)
            text = page_markdown(tree, secrets.hide(page.url), frame)
            if _lacks(text, wanted):
                omissions.add(Omission.TEXT_LOST, page.url)
            file.write(("\n---\n\n" if number else "") + text + "\n")
    return omissions


def _lacks(markdown: str, wanted: set[str]) -> bool:
    words = words_in(_INLINE_MARKUP.sub("", markdown))
    joined = "".join(words)  # markup may stand inside a word
    return sum(word not in joined for word in wanted.difference(words)) >= FEWEST_WORDS


def _own_text(tree: turbohtml.Document, frame: Frame) -> set[str]:
    """The words that an export of the page ought to have, however it is made."""
    body = tree.select_one("body")
    shown = turbohtml.parse_fragment(body.inner_html if body else "")
    shown.remove(f"{NAVIGATION}, {_CODE_FURNITURE}, style, template, select, button")
    for hidden_from_text in shown.select("svg text, textarea"):
        shown.append(E.p(hidden_from_text.text))
    shown.remove(f"svg, textarea, {_EMBEDDED}")
    return set(own_words(shown, frame))


def page_markdown(tree: turbohtml.Document, url: str, frame: Frame | None = None) -> str:
    """The title as the only first-level heading, the URL, and the main text."""
    for template in tree.select("template[shadowrootmode]"):
        template.replace_with(turbohtml.parse_fragment(template.inner_html))
    _link_embedded_files(tree)
    _drop_permalinks(tree)
    title = title_of(tree) or url
    main = main_part(tree, frame)
    main.resolve_links(url)
    for anchor in main.select("a:not([href]), a[href^='javascript:' i]"):
        anchor.unwrap()
    _plain_code(main)
    _undo_layout_tables(main)
    _lower_headings(main, title)
    top = E.div(E.h1(title), E.p("Source: ", E.a({"href": url}, url))).to_markdown()
    text = clean.sanitize_node(main, _POLICY).to_markdown(_STYLE)
    return _CONTROLS.sub("", f"{top}\n\n{text}".rstrip())


def _link_embedded_files(tree: turbohtml.Document) -> None:
    if frames := tree.select_one("frameset"):
        frames.replace_with(E.body(*tree.select("frame")))
    for element in tree.select(_EMBEDDED):
        source = element.select_one("source[src]") or element
        if address := element.attr("src") or source.attr("src") or element.attr("data"):
            if film := video_hosts.file_at(address):
                address = film.player
            label = element.attr("title") or element.attr("name") or address
            link = E.a({"href": address}, label)
            element.replace_with(link if element.closest("p") else E.p(link))


def _drop_permalinks(tree: turbohtml.Document) -> None:
    """Removes links such as the "¶" after a heading."""
    for link in tree.select(f":is({_HEADINGS}, dt) a[href*='#']"):
        if link.text.strip(" \n\u200b") in ("", "¶", "#", "§", "🔗") and not link.select("img"):
            link.extract()


def _plain_code(main: Element) -> None:
    """Removes line numbers and buttons, and puts the language where Markdown looks for it."""
    main.remove(_CODE_FURNITURE)
    for block in main.select("pre"):
        holders = [*block.select("code"), block, *list(block.ancestors)[:3]]
        classes = (e.attr("class") or "" for e in holders if isinstance(e, Element))
        names = (_LANGUAGE.fullmatch(name) for name in " ".join(classes).split())
        if language := next(filter(None, names), None):
            code = block.select_one("code") or block.wrap_children(E.code())
            code.attrs["class"] = f"language-{language[1]}"


def _undo_layout_tables(main: Element) -> None:
    """Makes blocks of text of a table's cells, where an old site has laid a page out in it."""
    for table in main.select("table"):
        cells = table.select(":scope > * > tr > *")
        has_labels = any(cell.tag == "th" for cell in cells)
        holds_page = len(cells) == 1 or table.select_one(f"table, {_HEADINGS}")
        if table.attr("role") == "presentation" or (holds_page and not has_labels):
            blocks = table.select(":scope > caption") + cells
            table.replace_with(*(E.div(*list(block.children)) for block in blocks))


def _lower_headings(main: Element, title: str) -> None:
    first = main.select_one(_HEADINGS)
    if first and first.matches("h1:not(:has(img))") and " ".join(first.text.split()) in title:
        first.extract()
    if main.select_one("h1"):
        for heading in main.select("h1, h2, h3, h4, h5"):
            heading.replace_with(E(f"h{int(heading.tag[1]) + 1}", *list(heading.children)))
