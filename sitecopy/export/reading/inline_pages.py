"""A page's markup for a single HTML file: no script, and no need of any other file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import unquote

import turbohtml
from turbohtml import E, Element

from sitecopy.export.reading.contents import TableOfContents
from sitecopy.export.reading.embedded import TOKEN, EmbeddedFiles
from sitecopy.export.reading.omissions import Omission, Omissions
from sitecopy.export.reading.still import StillDocument, still_page
from sitecopy.export.secrets import secrets_of
from sitecopy.search import forms
from sitecopy.site.snapshot import Site
from sitecopy.store.records import Capture
from sitecopy.web import urls
from sitecopy.web.documents import Link, Role

_PAGE = re.compile(r"sitecopy-page:(\d+)(?:#(.*))?", re.DOTALL)
_SHOWS_FILE = ("src", "href", "xlink:href", "poster", "data", "background", "style")
_USELESS = (
    "base, meta[charset], meta[http-equiv], picture > source,"
    " link:not([rel~=stylesheet i], [rel=icon i], [rel='shortcut icon' i]), link[rel~=alternate i]"
)
_TOGGLES = "[onclick], [role=button], [role=tab], [aria-expanded], [data-toggle], [data-bs-toggle]"
_CONTROLS = f"form, button, input, select, [aria-controls], [data-sitecopy-control], {_TOGGLES}"
_DEEPEST_FRAME = 3


class InlinePages:
    """Page number N is at `#page-N`, and the fragment F of it at `#page-N/F`.

    A linked file, a sound or a video is embedded if it is no larger than `largest_attachment`.
    """

    def __init__(
        self,
        site: Site,
        contents: TableOfContents,
        pages: Sequence[Capture],
        files: EmbeddedFiles,
        omissions: Omissions,
        largest_attachment: int,
    ) -> None:
        self._site = site
        self._secrets = secrets_of(site)
        self._contents = contents
        self._numbers = {page.id: number for number, page in enumerate(pages, 1)}
        self._files = files
        self._omissions = omissions
        self._largest_attachment = largest_attachment
        self._linked: dict[int, Capture] = {}
        # Of the pages made so far:
        self.has_controls = self.has_forms = self.has_fields = False

    def address_of(self, url: str) -> str | None:
        """That of the page in this file which `url` leads to."""
        page = self._contents.page_at(url)
        return f"#page-{self._numbers[page.id]}" if page and page.id in self._numbers else None

    def tree(self, page: Capture, depth: int = 0) -> turbohtml.Document:
        """It has tokens in place of its files. `depth` is the number of frames around it."""
        destination = StillDocument(self._reference, self._files.read)
        tree = still_page(self._site, page, self._secrets, destination, self._omissions)
        _show_refresh(tree)
        _stack_frames(tree)
        for root in (tree, *_templates(tree)):
            root.remove(_USELESS)
            for element in root.select("*"):
                self._adapt(element, page, depth)
            self.has_controls |= bool(root.select_one(_CONTROLS))
            self.has_forms |= bool(root.select_one("form"))
            self.has_fields |= bool(root.select_one(forms.RULES["typed"]))
        return tree

    def _reference(self, link: Link) -> str | None:
        if link.role is Role.INERT:
            return None
        if page := self._contents.page_at(link.url):
            self._linked[page.id] = page
            return f"sitecopy-page:{page.id}{self._site.place(link.url)[1]}"
        capture = self._site.final(link.url)
        return self._files.token(capture) if capture else None

    def _adapt(self, element: Element, page: Capture, depth: int) -> None:
        _mark_control(element)
        if element.tag == "option":
            self._adapt_choice(element, page)
        elif element.tag == "form" and (element.attr("method") or "").lower() != "post":
            self._note_action(element, page)
        for name in list(element.attrs):
            value = element.attr(name) or ""
            is_hint = name not in _SHOWS_FILE and (TOKEN.search(value) or _PAGE.match(value))
            if is_hint or name.startswith("on") or name in ("ping", "srcset"):
                del element.attrs[name]
        match element.tag:
            case "a" | "area":
                self._adapt_link(element, page, depth)
            case "link" if element.matches("[rel~=stylesheet i]"):
                self._inline_sheet(element)
            case "link" if not self._files.file_of(element.attr("href") or ""):
                element.extract()
            case "iframe":
                self._inline_frame(element, depth)
            case "video" | "audio" | "source" | "embed" | "object":
                self._bound_medium(element)
            case "img" if (element.attr("src") or "").startswith(("http:", "https:")):
                self._omissions.add(Omission.NOT_IN_COPY, element.attr("src") or "")

    def _adapt_link(self, link: Element, page: Capture, depth: int) -> None:
        href = link.attr("href") or ""
        if found := _PAGE.fullmatch(href):
            link.attrs["href"] = self._address(self._linked.get(int(found[1]), page), found[2])
            link.attrs["target"] = "_top"
        elif href.startswith("#"):
            link.attrs["href"] = self._address(page, href[1:])
        elif file := self._files.file_of(href):
            link.attrs.pop("target", None)
            if self._has_room(file):  # a browser saves a data: URL, but does not open it
                link.attrs["download"] = unquote(urls.split(file.url).path.rpartition("/")[2])
            else:
                link.attrs["href"] = file.url
        elif href.strip().lower().startswith("javascript:"):
            del link.attrs["href"]
        if depth:
            link.attrs["target"] = "_top"

    def _note_action(self, form: Element, page: Capture) -> None:
        action = form.attr("action") or ""
        if found := _PAGE.fullmatch(action):
            action = self._linked.get(int(found[1]), page).url
        url = urls.resolve(action, page.url) or page.url
        form.attrs["data-sitecopy-action"] = self._secrets.hide(url)

    def _adapt_choice(self, option: Element, page: Capture) -> None:
        """A choice whose value is a page's address leads to that page."""
        value = option.attr("value") or ""
        if found := _PAGE.fullmatch(value):
            chosen, fragment = self._linked.get(int(found[1])), found[2]
        else:
            url = urls.resolve(value, page.url) if re.search("[/.?]", value) else None
            chosen, fragment = self._contents.page_at(url) if url else None, value.partition("#")[2]
        if chosen and chosen.id in self._numbers:
            option.attrs["data-sitecopy-to"] = self._address(chosen, fragment)

    def _address(self, page: Capture, fragment: str | None) -> str:
        number = self._numbers.get(page.id)
        if number is None:
            return page.url + (f"#{fragment}" if fragment else "")
        if number == 1 and (fragment or len(self._numbers) == 1):
            return f"#{fragment or ''}"  # these work with no script
        return f"#page-{number}" + (f"/{fragment}" if fragment else "")

    def _inline_sheet(self, link: Element) -> None:
        href = link.attr("href") or ""
        if (sheet := self._files.file_of(href)) and "disabled" not in link.attrs:
            kept = {name: value for name in ("media", "id") if (value := link.attr(name))}
            link.replace_with(E.style(kept, self._files.token(sheet, as_sheet=True)))
        elif not href.startswith("data:"):
            link.extract()
            if href.startswith(("http:", "https:")):
                self._omissions.add(Omission.NOT_IN_COPY, href)

    def _inline_frame(self, frame: Element, depth: int) -> None:
        source = frame.attr("src") or ""
        found = _PAGE.fullmatch(source)
        page = self._linked.get(int(found[1])) if found else None
        if page and depth < _DEEPEST_FRAME:
            del frame.attrs["src"]
            frame.attrs.pop("sandbox", None)
            frame.attrs["srcdoc"] = self._files.expand(self.tree(page, depth + 1).html)
        elif page or source.startswith(("http:", "https:")):
            address = self._address(page, None) if page else source
            label = frame.attr("title") or (page.url if page else source)
            frame.replace_with(E.a({"href": address, "target": "_top"}, label))
        else:
            self._bound_medium(frame)

    def _bound_medium(self, element: Element) -> None:
        name = "data" if element.tag == "object" else "src"
        file = self._files.file_of(element.attr(name) or "")
        if file and not self._has_room(file):
            del element.attrs[name]
            player = element.closest("video, audio") or element
            player.insert_after(E.a({"href": file.url}, file.url))

    def _has_room(self, file: Capture) -> bool:
        if file.content.size > self._largest_attachment:
            self._omissions.add(Omission.LINKED, file.url)
        return file.content.size <= self._largest_attachment


def _mark_control(element: Element) -> None:
    """Notes for the viewer that a script answered a click here, and the id that a link names."""
    href = (element.attr("href") or "").strip()
    is_dead = href.lower().startswith("javascript:") or (not href and "onclick" in element.attrs)
    if is_dead or (href.startswith("#") and element.matches(_TOGGLES)):
        element.attrs["data-sitecopy-control"] = href[1:] if href.startswith("#") else ""


def _templates(root: turbohtml.Document | Element) -> list[Element]:
    """Selectors do not look into them, and a frozen page has its shadow roots there."""
    found = root.select("template[shadowrootmode]")
    return [*found, *(inner for template in found for inner in _templates(template))]


def _show_refresh(tree: turbohtml.Document) -> None:
    """A page that only sends its reader on gets a link instead."""
    meta, body = tree.select_one("meta[http-equiv=refresh i]"), tree.select_one("body")
    found = meta and re.search(r"""(?i)url\s*=\s*["']?([^"'\s]+)""", meta.attr("content") or "")
    if found and body:
        body.append(E.p(E.a({"href": found[1]}, "Continue")))


def _stack_frames(tree: turbohtml.Document) -> None:
    """Only an iframe can hold its document itself."""
    if frames := tree.select_one("frameset"):
        style = "width: 100%; height: 70vh"
        sources = (frame.attr("src") or "" for frame in frames.select("frame"))
        frames.replace_with(E.body(*(E.iframe({"src": src, "style": style}) for src in sources)))
