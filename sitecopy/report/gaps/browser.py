"""The gaps of pages that are likely to need a browser, and did not get one."""

from __future__ import annotations

from collections.abc import Iterator

from sitecopy.site.snapshot import Site
from sitecopy.store import captures
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.store.history import PageRow
from sitecopy.store.records import Edit

_NO_TEXT = "it has scripts and next to no text"


def of_unrendered(site: Site, page: PageRow) -> Iterator[Gap]:
    evidence = _NO_TEXT if page.facts.script_built else page.facts.browser_sign
    if not evidence or captures.get(site.store, page.capture).head.edit is Edit.BROWSER:
        return
    if site.run.options.render == "off":
        yield Gap(GapKind.NEEDS_BROWSER, page.url, evidence, "render=auto")
    elif page.facts.script_built:
        yield Gap(GapKind.NOT_RENDERED, page.url, f"{evidence}, and never reached the browser")
