"""A saved page as a tree that shows its content with no script running."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import turbohtml
from turbohtml import E

from sitecopy.export.reading import formulas
from sitecopy.export.reading.omissions import Omission, Omissions
from sitecopy.links import charsets
from sitecopy.links.html.attributes import LAZY
from sitecopy.present.films import with_films
from sitecopy.present.rewrite import Destination, rewrite
from sitecopy.site.page import SavedPage, saved_page
from sitecopy.site.snapshot import Site
from sitecopy.store import renderings
from sitecopy.store.records import Capture
from sitecopy.web.access.secrets import Secrets
from sitecopy.web.documents import Link

_IMAGE_ALONE = "noscript:has(> img:only-child)"


class StillDocument(Destination):
    """A document in an export for reading, where no script runs."""

    def __init__(
        self,
        reference: Callable[[Link], str | None],
        read: Callable[[str], bytes | None] | None = None,
    ) -> None:
        """`reference` gives what to write for a link, or None for its whole URL."""
        self._reference = reference
        self.read = read

    def targets(self, page: SavedPage) -> Mapping[str, str]:
        return {link.url: text for link in page.document.links if (text := self._reference(link))}


def still_page(
    site: Site, page: Capture, secrets: Secrets, destination: StillDocument, omissions: Omissions
) -> turbohtml.Document:
    rendering = renderings.get(site.store, page, site.run.id)
    saved = with_films(saved_page(site.store, page, rendering), site.final, site.read)
    body, document = rewrite(saved, destination), saved.document
    markup = secrets.scrub_text(charsets.decode(body, document.charset).string)
    tree = turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)
    if not saved.is_frozen:
        formulas.show_tex(tree)
    tree.remove("script")
    if saved.is_frozen:
        tree.remove("noscript")
    elif document.script_built and rendering and rendering.seen:
        _show_text(tree, secrets.scrub_text(rendering.seen.text))
        omissions.add(Omission.TEXT_ONLY, page.url)
    elif document.script_built:
        omissions.add(Omission.NOT_RENDERED, page.url)
    _load_lazy_images(tree)
    for fallback in tree.select("noscript"):
        fallback.unwrap()
    return tree


def _show_text(tree: turbohtml.Document, text: str) -> None:
    """The store has no DOM of a page that works from disk, but it has what the page showed."""
    if body := tree.select_one("body"):
        body.clear()
        body.extend(E.p(line) for line in text.splitlines() if line.strip())


def _load_lazy_images(tree: turbohtml.Document) -> None:
    for image in tree.select("img"):
        address = next((image.attr(name) for name in image.attrs if LAZY.fullmatch(name)), None)
        if address:
            image.attrs["src"] = address
            image.attrs.pop("srcset", None)
            for name in ("lazy", "lazyload"):  # these hide it until a script has run
                image.remove_class(name)
            twin = next((n for n in image.next_siblings if isinstance(n, turbohtml.Element)), None)
            if twin and twin.matches(_IMAGE_ALONE):
                twin.extract()
        elif not image.attr("src") and (candidates := (image.attr("srcset") or "").split()):
            image.attrs["src"] = candidates[0].rstrip(",")
