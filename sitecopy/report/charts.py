"""Charts in plain HTML and SVG, so that they show without scripts."""

from __future__ import annotations

from sitecopy.report.markup import duration, note, text
from sitecopy.store.overview import Share, Transfer
from sitecopy.util.text import format_size, plural

_HEIGHT = 100


def transfer_chart(transfer: Transfer) -> str:
    seconds, sizes = transfer
    peak = max(sizes)
    if not peak:
        return _figure("Transfer over time", note("No content was downloaded in this run."))
    bars = "".join(
        f'<rect x="{span}.1" y="{_HEIGHT - height:.1f}" width="0.8" height="{height:.1f}">'
        f"<title>{format_size(size)} at {duration(span * seconds)}</title></rect>"
        for span, size in enumerate(sizes)
        if (height := size and max(1, _HEIGHT * size / peak))
    )
    took, rate = duration(seconds * len(sizes)), f"{format_size(peak / seconds)}/s"
    content = (
        f'<p class="axis">{rate}</p>'
        f'<svg viewBox="0 0 {len(sizes)} {_HEIGHT}" preserveAspectRatio="none" role="img" '
        f'aria-label="{format_size(sum(sizes))} in {took}, at most {rate}">{bars}</svg>'
        f'<p class="axis"><span>0 s</span><span>{took}</span></p>'
    )
    return _figure("Transfer over time", content)


def share_chart(caption: str, shares: list[Share], shorten: str = "") -> str:
    """Names are shown without the prefix `shorten`."""
    if not shares:
        return _figure(caption, note("Nothing is saved."))
    largest = max(share.size for share in shares) or 1
    rows = "".join(
        f'<li style="--share: {100 * size / largest:.1f}%">'
        f"<span>{text(name.removeprefix(shorten) or 'all others')}</span> "
        f"<small>{plural(urls, 'URL')}</small> <b>{format_size(size)}</b></li>"
        for name, urls, size in shares
    )
    return _figure(caption, f'<ul class="bars">{rows}</ul>')


def _figure(caption: str, content: str) -> str:
    return f"<figure><figcaption>{caption}</figcaption>{content}</figure>"
