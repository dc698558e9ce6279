"""The segments that an MPEG-DASH manifest stands for (ISO/IEC 23009-1, 5.3.9 and 5.6).

A manifest names most of them by a template, so it is not rewritten: a player works their URLs
out as it did on the web, and the offline runtime gives it the saved files.
"""

from __future__ import annotations

import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple
from xml.etree.ElementTree import Element

from sitecopy.links import xml_tree
from sitecopy.links.hls import MAX_LIVE_SEGMENTS
from sitecopy.web import limits, urls
from sitecopy.web.documents import Document, DocumentError, Link, Role

MAX_SIZE = 8 << 20
MAX_SEGMENTS = 200_000
MAX_URL_BYTES = 64 << 20
_MAX_STEPS = 5 * MAX_SEGMENTS

_IS_MANIFEST = re.compile(rb"(?:\s|\xef\xbb\xbf|<\?[^>]*+>|<!--(?s:.*?)-->)*+<(?:\w++:)?MPD[\s>]")
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w{1,10};)")
_VARIABLE = re.compile(r"\$(\w*)(?:%0?(\d{0,2})([diuxXo]))?\$")
_DURATION = re.compile(
    r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?"
)
_SECONDS = (365 * 86400, 30 * 86400, 86400, 3600, 60, 1)
_ADDRESSING = ("SegmentBase", "SegmentList", "SegmentTemplate")
_SOURCES = ("Initialization", "Initialisation", "RepresentationIndex", "BitstreamSwitching")


class _Period(NamedTuple):
    length: Fraction | None
    """In seconds. For a live period that has no end, until now."""
    is_live: bool
    kept: Fraction | None
    """How many seconds of a live stream the server keeps."""


class _SegmentRun(NamedTuple):
    """Segments of equal duration that follow each other. Times are in the timescale's units."""

    number: int
    time: int
    duration: int
    size: int
    may_end_sooner: bool = False
    """The stream ends within its last segment, which an encoder may have merged or left out."""


@dataclass(frozen=True, slots=True)
class _Addressing:
    """What a representation has and inherits of SegmentBase, SegmentList and SegmentTemplate."""

    base: str
    has_own_base: bool
    attributes: Mapping[str, str]
    children: Mapping[str, Sequence[Element]]

    def within(self, element: Element) -> _Addressing:
        """Of several BaseURLs, the others are mirrors of the first."""
        found = self
        if reference := (element.findtext("BaseURL") or "").strip():
            base = urls.resolve(reference, self.base) or self.base
            found = replace(found, base=base, has_own_base=True)
        for part in (child for child in element if child.tag in _ADDRESSING):
            children: dict[str, list[Element]] = {}
            for child in part:
                children.setdefault(child.tag, []).append(child)
            found = replace(
                found,
                attributes={**found.attributes, **part.attrib},
                children={**found.children, **children},
            )
        return found


def is_manifest(text: bytes) -> bool:
    return _IS_MANIFEST.match(text, 0, 16 << 10) is not None


def read(text: bytes, url: str) -> Document:
    """Raises DocumentError where segments would otherwise be missed without a word."""
    if len(text) > MAX_SIZE:
        raise DocumentError(f"the DASH manifest is larger than {MAX_SIZE >> 20} MiB")
    # Players forgive a query that was not escaped.
    root = xml_tree.parse(_BARE_AMPERSAND.sub(b"&amp;", text.lstrip()))
    if root is None:
        raise DocumentError("the DASH manifest is not well-formed XML")
    reader = _ManifestReader()
    try:
        reader.read(root, urls.without_userinfo(url))
    except (ValueError, ArithmeticError) as error:
        raise DocumentError(f"the DASH manifest has a bad value: {str(error)[:100]}") from None
    return Document(tuple(reader.links.values()))


class _ManifestReader:
    def __init__(self) -> None:
        self.links: dict[str, Link] = {}
        self._url_bytes = 0
        self._steps = 0

    def read(self, root: Element, url: str) -> None:
        top = _Addressing(url, False, {}, {}).within(root)
        for element, period in _periods(root):
            in_period = top.within(element)
            for group in (element, *element.findall("AdaptationSet")):
                if group.get("xlink:href", "urn:").partition(":")[0] != "urn" and not len(group):
                    raise DocumentError("part of the DASH manifest is in another file (xlink)")
                in_group = in_period if group is element else in_period.within(group)
                for each in group.findall("Representation"):
                    self._representation(each, in_group.within(each), period)

    def _representation(self, element: Element, found: _Addressing, period: _Period) -> None:
        values: dict[str, str | int] = {"": "$", "RepresentationID": element.get("id", "")}
        values["Bandwidth"] = int(element.get("bandwidth", "0"))
        attributes, base = found.attributes, found.base
        for name in ("initialization", "bitstreamSwitching", "index"):
            template = attributes.get(name, "")
            if template not in ("", "true", "false") and not _varies(template):
                self._add(_filled(template, values), base, is_guess=name != "initialization")
        for name in _SOURCES:
            for source in found.children.get(name, ())[:1]:
                self._add(source.get("sourceURL", ""), base)
        if listed := found.children.get("SegmentURL"):
            for segment in listed[-MAX_LIVE_SEGMENTS:] if period.is_live else listed:
                self._add(segment.get("media", ""), base, is_guess=period.is_live)
                if index := segment.get("index"):
                    self._add(index, base, is_guess=period.is_live)
        elif "media" in attributes:
            self._from_template(found, values, period)
        elif found.has_own_base:
            self._add("", base)

    def _from_template(
        self, found: _Addressing, values: dict[str, str | int], period: _Period
    ) -> None:
        templates = [found.attributes["media"]]
        if not _varies(templates[0]):
            self._add(_filled(templates[0], values), found.base)
            return
        templates += filter(_varies, [found.attributes.get("index", "")])
        runs = list(_runs(found, period))
        self._spend(len(runs))
        if period.is_live:
            runs = _newest(runs, MAX_LIVE_SEGMENTS)
        if sum(run.size for run in runs) > MAX_SEGMENTS:
            raise _too_many()
        for run in runs:
            for n in range(run.size):
                values |= {"Number": run.number + n, "Time": run.time + n * run.duration}
                # A live segment may be gone by the time that it is asked for.
                is_guess = period.is_live or (run.may_end_sooner and 0 < n == run.size - 1)
                for template in templates:
                    self._add(_filled(template, values), found.base, is_guess=is_guess)

    def _add(self, reference: str, base: str, *, is_guess: bool = False) -> None:
        self._spend(1)
        url = urls.resolve(reference.strip(), base) or ""
        self._url_bytes += len(url) + len(reference)
        if len(self.links) >= MAX_SEGMENTS or self._url_bytes > MAX_URL_BYTES:
            raise _too_many()
        if url.startswith(("http:", "https:")):
            url = urls.without_userinfo(url)
            self.links.setdefault(url, Link(url, Role.ASSET, guess=is_guess))

    def _spend(self, steps: int) -> None:
        """Representations that inherit one long timeline multiply the work."""
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise _too_many()


def _too_many() -> DocumentError:
    return DocumentError(f"the DASH manifest stands for more than {MAX_SEGMENTS:,} segments")


def _periods(root: Element) -> Iterator[tuple[Element, _Period]]:
    is_live = root.get("type") == "dynamic"
    end = _seconds(root.get("mediaPresentationDuration"))
    now = _since(root.get("availabilityStartTime")) if is_live else None
    kept = _seconds(root.get("timeShiftBufferDepth"))
    elements = root.findall("Period")
    start = Fraction(0)
    for element, following in zip_longest(elements, elements[1:]):
        start = _seconds(element.get("start")) or start
        length = _seconds(element.get("duration"))
        until = end if following is None else _seconds(following.get("start"))
        if length is None and until is not None:
            length = until - start
        if now is not None:
            length = now - start if length is None else min(length, now - start)
        yield element, _Period(length, is_live, kept)
        start += length or 0


def _runs(found: _Addressing, period: _Period) -> Iterator[_SegmentRun]:
    attributes = found.attributes
    scale, number = int(attributes.get("timescale", "1")), int(attributes.get("startNumber", "1"))
    offset = int(attributes.get("presentationTimeOffset", "0"))
    if timelines := found.children.get("SegmentTimeline"):
        end = None if period.length is None else offset + period.length * scale
        yield from _timeline(timelines[0].findall("S"), number, end)
    elif "duration" not in attributes:
        yield _SegmentRun(number, offset, 0, 1)
    else:
        duration = int(attributes["duration"])
        if "endNumber" in attributes and not period.is_live:
            yield _SegmentRun(number, offset, duration, int(attributes["endNumber"]) - number + 1)
            return
        if period.length is None:
            raise DocumentError("the DASH manifest does not say how long its stream is")
        whole, rest = divmod(max(period.length, Fraction(0)) * scale, duration)
        if period.is_live:  # a segment exists once it has ended
            most = whole if period.kept is None else math.ceil(period.kept * scale / duration)
            yield from _newest([_SegmentRun(number, offset, duration, whole)], most)
        else:
            size = whole + 1 if rest else whole
            yield _SegmentRun(number, offset, duration, size, may_end_sooner=bool(rest))


def _timeline(
    entries: Sequence[Element], number: int, end: Fraction | None
) -> Iterator[_SegmentRun]:
    start = 0
    for entry, following in zip_longest(entries, entries[1:]):
        start, duration = int(entry.get("t", start)), int(entry.get("d", ""))
        number = int(entry.get("n", number))
        size = int(entry.get("r", "0")) + 1
        if size <= 0:  # it repeats up to the next entry, or to the period's end
            next_start = None if following is None else following.get("t")
            until = end if next_start is None else int(next_start)
            if until is None:
                raise DocumentError("the DASH manifest does not say how long its stream is")
            size = max(math.ceil(Fraction(until - start, duration)), 0)
        yield _SegmentRun(number, start, duration, size)
        number += size
        start += size * duration


def _newest(runs: Sequence[_SegmentRun], most: int) -> list[_SegmentRun]:
    kept: list[_SegmentRun] = []
    for run in reversed(runs):
        size = min(run.size, most)
        skipped = run.size - size
        if size:
            kept.append(
                _SegmentRun(
                    run.number + skipped, run.time + skipped * run.duration, run.duration, size
                )
            )
        most -= size
    return kept[::-1]


def _varies(template: str) -> bool:
    return "$Number" in template or "$Time" in template


def _filled(template: str, values: Mapping[str, str | int]) -> str:
    if (
        len(template) + len(str(values["RepresentationID"])) * template.count("$")
        > limits.URL_LENGTH
    ):
        raise DocumentError("the DASH manifest has a template that is too long for a URL")

    def fill(variable: re.Match[str]) -> str:
        name, width, radix = variable.groups()
        value = values.get(name, variable[0])
        if isinstance(value, str) or not radix:
            return str(value)
        return format(value, f"0{width or 1}{radix if radix in 'xXo' else 'd'}")

    return _VARIABLE.sub(fill, template)


def _seconds(duration: str | None) -> Fraction | None:
    if duration is None:
        return None
    if (parts := _DURATION.fullmatch(duration.strip())) is None:
        raise ValueError(f"{duration!r} is no duration")
    amounts = zip(parts.groups("0"), _SECONDS, strict=True)
    return sum((Fraction(amount) * unit for amount, unit in amounts), Fraction(0))


def _since(moment: str | None) -> Fraction | None:
    if moment is None:
        return None
    start = datetime.fromisoformat(moment.strip())
    return Fraction(time.time() - start.replace(tzinfo=start.tzinfo or UTC).timestamp())
