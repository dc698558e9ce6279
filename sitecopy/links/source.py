"""Text that remembers where it came from.

Languages nest: CSS in an attribute of markup in a JavaScript string. Each finder reads plain
UTF-8 and reports positions in its own `Source`, which knows the way back to the document.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sitecopy.links.escapes import DECODERS, Decoder, Escape
from sitecopy.web.documents import DocumentError

MAX_DEPTH = 24


class Offsets:
    """Maps positions in decoded text to positions in the text that it was decoded from."""

    def __init__(self, start: int = 0) -> None:
        self._inner = array("q", [0])
        self._outer = array("q", [start])

    def mark(self, inner: int, outer: int) -> None:
        """From these two positions on, the texts run side by side."""
        self._inner.append(inner)
        self._outer.append(outer)

    def start(self, position: int) -> int:
        return self._from(bisect_right(self._inner, position) - 1, position)

    def end(self, position: int) -> int:
        """Differs from `start` in stopping before whatever decoded to nothing."""
        index = bisect_left(self._inner, position)
        if index < len(self._inner) and self._inner[index] == position:
            return self._outer[index]
        return self._from(index - 1, position)

    def _from(self, index: int, position: int) -> int:
        outer = self._outer[index] + position - self._inner[index]
        return min(outer, self._outer[index + 1]) if index + 1 < len(self._outer) else outer


def decode_into(out: bytearray, offsets: Offsets, raw: bytes, start: int, decoder: Decoder) -> None:
    """Append the meaning of `raw`, which stands at `start`, and mark each change of step."""
    done = 0
    for match in decoder.pattern.finditer(raw):
        out += raw[done : match.start()]
        out += decoder.replace(match)
        done = match.end()
        offsets.mark(len(out), start + done)
    out += raw[done:]


@dataclass(eq=False, slots=True)
class Base:
    """What references resolve against. It is known only once the whole document is read."""

    parent: Base | str
    href: bytes | None = None
    """As the base element or its like gives it, relative to `parent`."""


@dataclass(slots=True)
class Source:
    """A stretch of a document, unescaped, with what governs the links in it."""

    text: bytes
    base: Base
    escapes: str = ""
    """The `Escape` letters that new text must pass through, innermost first."""
    guess: bool = False
    scripted: bool = False
    read_only: bool = False
    """Its links are followed but stay as written."""
    parent: Source | None = None
    shift: int = 0
    """Where the text begins in `parent`, if it stands there letter for letter."""
    offsets: Offsets | None = None
    seams: Sequence[int] = ()
    """Where pieces that stand apart in `parent` were joined."""
    depth: int = 0

    def part(self, start: int, end: int, escape: Escape | None = None) -> Source:
        """A stretch of this text, with the escapes of its surroundings undone."""
        text = self.text[start:end]
        if escape is None:
            return self._child(text, "", shift=start)
        decoder = DECODERS.get(escape)
        if decoder is None or not decoder.pattern.search(text):
            return self._child(text, escape, shift=start)
        out, offsets = bytearray(), Offsets(start)
        decode_into(out, offsets, text, start, decoder)
        return self._child(bytes(out), escape, offsets=offsets)

    def joined(self, pieces: Sequence[tuple[int, int] | bytes], escape: Escape) -> Source:
        """Several stretches as one text. Bytes stand in for a piece that is not in this text."""
        out, offsets, seams = bytearray(), Offsets(), []
        for piece in pieces:
            seams.append(len(out))
            if isinstance(piece, bytes):
                out += piece
            else:
                start, end = piece
                offsets.mark(len(out), start)
                decode_into(out, offsets, self.text[start:end], start, DECODERS[escape])
        return replace(self._child(bytes(out), escape, offsets=offsets), seams=seams)

    def locate(self, start: int, end: int) -> tuple[int, int] | None:
        """Where a stretch stands in the document; None if it cannot be replaced there."""
        if self.read_only:
            return None
        source = self
        while source.parent is not None:
            if source.offsets is None:
                start += source.shift
                end += source.shift
            elif bisect_right(source.seams, start) < bisect_left(source.seams, end):
                return None
            else:
                start = source.offsets.start(start)
                end = max(start, source.offsets.end(end))
            source = source.parent
        return start, end

    def _child(
        self, text: bytes, escape: str, *, shift: int = 0, offsets: Offsets | None = None
    ) -> Source:
        if self.depth >= MAX_DEPTH:
            raise DocumentError(f"markup, styles and scripts nest more than {MAX_DEPTH} deep")
        return Source(
            text,
            self.base,
            escapes=escape + self.escapes,
            guess=self.guess,
            scripted=self.scripted,
            read_only=self.read_only,
            parent=self,
            shift=shift,
            offsets=offsets,
            depth=self.depth + 1,
        )
