"""A saved page as a tree that shows its content with no script running."""

from __future__ import annotations

from collections.abc import Callable

import turbohtml
from turbohtml import E

from sitecopy.export.reading.omissions import Omission, Omissions
from sitecopy.links import charsets
from sitecopy.links.find import find_links
from sitecopy.links.html.attributes import LAZY
from sitecopy.links.splice import splice
from sitecopy.store import captures, renderings
from sitecopy.store.records import Capture, Edit
from sitecopy.store.site import Site
from sitecopy.web.access.secrets import Secrets
from sitecopy.web.documents import Document, Link

_IMAGE_ALONE = "noscript:has(> img:only-child)"


def still_page(
    site: Site,
    page: Capture,
    secrets: Secrets,
    reference: Callable[[Link], str | None],
    omissions: Omissions,
    read: Callable[[str], bytes | None] | None = None,
) -> turbohtml.Document:
    """`reference` gives what to write for a link, or None for its whole URL. `read` is as for
    `splice`.
    """
    rendering = renderings.get(site.store, page, site.run.id)
    frozen = rendering and rendering.frozen
    if frozen:
        body = b"".join(site.store.bodies.chunks(frozen))
        document = find_links(body, page.url, "text/html", "utf-8", scripts=False)
    else:
        body, document = site.store.bodies.read(page.content), captures.document(site.store, page)
    document = document or Document((), charset=page.head.headers.content_type[1])
    targets = {link.url: text for link in document.links if (text := reference(link))}
    body = splice(body, document, targets, read=read)
    markup = secrets.scrub_text(charsets.decode(body, document.charset).string)
    tree = turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)
    tree.remove("script")
    if frozen or page.head.edit is Edit.BROWSER:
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
