"""The container of a Flash movie, and the tags that hold code or URLs (SWF specification 19)."""

from __future__ import annotations

import lzma
import re
import zlib
from collections.abc import Callable

from sitecopy.links import playlists, strings
from sitecopy.links.binaries import avm1, avm2
from sitecopy.links.binaries.cursor import Cursor, Damaged
from sitecopy.links.harvest import Harvest
from sitecopy.web.documents import DocumentError
from sitecopy.web.plugins import Reference, RelativeTo, Trust

SIGNATURE = re.compile(rb"[FCZ]WS[\x01-\x3f]")
MAX_DEPTH = 16

_HEADER_SIZE = 8
_LONG_TAG = 0x3F
# By a filter's number. A gradient has five bytes more for each colour.
_FILTER_SIZES = {0: 23, 1: 9, 2: 15, 3: 27, 6: 80}
_GRADIENTS, _CONVOLUTION = (4, 7), 5


def read(body: bytes, harvest: Harvest, depth: int = 0) -> None:
    movie = Cursor(_unpacked(body, harvest))
    _skip_rectangle(movie)
    movie.skip(4)  # the rate and number of frames
    _Movie(body[3], harvest, depth).tags(movie)


def _unpacked(body: bytes, harvest: Harvest) -> bytes:
    """What follows the header."""
    header = Cursor(body, 4)
    size = max(0, header.little(4) - _HEADER_SIZE)
    if body.startswith(b"F"):
        harvest.unpack(header.left)
        return body[_HEADER_SIZE:]
    harvest.unpack(size)
    try:
        if body.startswith(b"C"):
            # Without zlib's own header, and so without the checksum, which players ignore.
            packed = body[_HEADER_SIZE + 2 :]
            data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, size + harvest.room + 1)
            harvest.unpack(max(0, len(data) - size))
            return data
        header.skip(4)
        bits, dictionary = header.byte(), min(header.little(4), size)
        settings = {"lc": bits % 9, "lp": bits // 9 % 5, "pb": bits // 45}
        filters = [{"id": lzma.FILTER_LZMA1, "dict_size": max(dictionary, 4096), **settings}]
        unpacker = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=filters)
        return unpacker.decompress(header.take(header.left), size)
    except (zlib.error, lzma.LZMAError):
        raise Damaged from None


class _Movie:
    """Reads the tags of one movie. A damaged tag does not hide those after it."""

    def __init__(self, version: int, harvest: Harvest, depth: int) -> None:
        self._version = version
        self._harvest = harvest
        self._depth = depth

    def tags(self, tags: Cursor) -> None:
        if self._depth > MAX_DEPTH:
            raise DocumentError(f"its clips nest more than {MAX_DEPTH} deep")
        while tags.left:
            self._harvest.count()
            code, size = divmod(tags.little(2), _LONG_TAG + 1)
            if code == 0:
                return
            if size == _LONG_TAG:
                size = tags.little(4)
            if size > tags.left:
                self._harvest.note_damage()
            tag = tags.part(min(size, tags.left))
            if reader := _TAGS.get(code):
                try:
                    reader(self, tag)
                except Damaged:
                    self._harvest.note_damage()

    def actions(self, tag: Cursor) -> None:
        avm1.read(tag, self._harvest)

    def init_actions(self, tag: Cursor) -> None:
        tag.skip(2)
        self.actions(tag)

    def sprite(self, tag: Cursor) -> None:
        tag.skip(4)
        _Movie(self._version, self._harvest, self._depth + 1).tags(tag)

    def imports(self, tag: Cursor) -> None:
        url = strings.decoded(tag.string())
        self._harvest.add([Reference(url, anchor=RelativeTo.FILE, trust=Trust.STATED)])

    def bytecode(self, tag: Cursor) -> None:
        avm2.read(tag, self._harvest)

    def named_bytecode(self, tag: Cursor) -> None:
        tag.skip(4)
        tag.string()
        self.bytecode(tag)

    def button(self, tag: Cursor) -> None:
        tag.skip(2)
        while tag.byte():
            self._harvest.count(4)
            tag.skip(4)
            _skip_matrix(tag)
        self.actions(tag)

    def button_with_conditions(self, tag: Cursor) -> None:
        tag.skip(3)
        if not (offset := tag.little(2)):
            return
        tag.skip(offset - 2)
        while tag.left:
            self._harvest.count()
            size = tag.little(2)
            tag.skip(2)
            self.actions(tag.part(size - 4 if size else tag.left))

    def place(self, tag: Cursor) -> None:
        flags = tag.byte()
        if flags & 0x80:
            tag.skip(2)
            self._skip_placement(tag, flags)
            self._clip_events(tag)

    def place_with_filters(self, tag: Cursor) -> None:
        flags, more = tag.byte(), tag.byte()
        if not flags & 0x80:
            return
        tag.skip(2)
        if more & 0x08 or (more & 0x10 and not flags & 0x02):
            tag.string()  # a class's name
        self._skip_placement(tag, flags)
        if more & 0x01:
            self._skip_filters(tag)
        # Blending, caching, visibility and background.
        tag.skip(sum(n for bit, n in ((0x02, 1), (0x04, 1), (0x20, 1), (0x40, 4)) if more & bit))
        self._clip_events(tag)

    def text_field(self, tag: Cursor) -> None:
        """Its text, which may be HTML, is the tag's last string."""
        self._harvest.count_text(tag.left)
        text = tag.take(tag.left).removesuffix(b"\0").rpartition(b"\0")[2]
        self._harvest.add(strings.in_markup(strings.decoded(text), Trust.STATED))

    def attachment(self, tag: Cursor) -> None:
        """A preloader carries the real movie so, and a program its settings."""
        tag.skip(6)
        data = tag.take(tag.left)
        if SIGNATURE.match(data):
            read(data, self._harvest, self._depth + 1)
        elif playlists.is_xml(data):
            self._harvest.count_text(len(data))
            listed = playlists.references(data)
            self._harvest.add(
                each._replace(trust=Trust.GUESSED)
                for each in listed
                if each.anchor != RelativeTo.FILE
            )

    def _skip_placement(self, tag: Cursor, flags: int) -> None:
        self._harvest.count(4)
        if flags & 0x02:
            tag.skip(2)  # the character
        if flags & 0x04:
            _skip_matrix(tag)
        if flags & 0x08:  # a colour transform, with terms to add and to multiply by
            terms = tag.bits(1) + tag.bits(1)
            tag.bits(4 * terms * tag.bits(4))
            tag.align()
        if flags & 0x10:
            tag.skip(2)  # the ratio
        if flags & 0x20:
            tag.string()
        if flags & 0x40:
            tag.skip(2)  # the depth that it masks

    def _skip_filters(self, tag: Cursor) -> None:
        for _ in range(tag.byte()):
            self._harvest.count()
            kind = tag.byte()
            if kind in _GRADIENTS:
                tag.skip(5 * tag.byte() + 19)
            elif kind == _CONVOLUTION:
                tag.skip(4 * tag.byte() * tag.byte() + 13)
            elif kind in _FILTER_SIZES:
                tag.skip(_FILTER_SIZES[kind])
            else:
                raise Damaged

    def _clip_events(self, tag: Cursor) -> None:
        width = 4 if self._version >= 6 else 2
        tag.skip(2 + width)
        while tag.left >= width and (events := tag.little(width)):
            self._harvest.count()
            actions = tag.part(tag.little(4))
            if events & 0x20000:
                actions.skip(1)  # the key that is pressed
            self.actions(actions)


def _skip_rectangle(cursor: Cursor) -> None:
    cursor.bits(4 * cursor.bits(5))
    cursor.align()


def _skip_matrix(cursor: Cursor) -> None:
    for _ in ("scale", "rotation"):
        if cursor.bits(1):
            cursor.bits(2 * cursor.bits(5))
    cursor.bits(2 * cursor.bits(5))
    cursor.align()


_TAGS: dict[int, Callable[[_Movie, Cursor], None]] = {
    7: _Movie.button,
    12: _Movie.actions,
    26: _Movie.place,
    34: _Movie.button_with_conditions,
    37: _Movie.text_field,
    39: _Movie.sprite,
    57: _Movie.imports,
    59: _Movie.init_actions,
    70: _Movie.place_with_filters,
    71: _Movie.imports,
    72: _Movie.bytecode,
    82: _Movie.named_bytecode,
    87: _Movie.attachment,
}
