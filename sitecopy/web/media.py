"""Media types: what a body is, and the extensions under which a browser opens it from disk."""

from __future__ import annotations

import re

XHTML = "application/xhtml+xml"
HTML = ("text/html", XHTML)
BINARY = "application/octet-stream"

# The first extension is the one that a file gets; the others are left alone. The table is ours,
# not the system's, so that names are the same on every machine.
_TABLE = """
text/html: html htm
application/xhtml+xml: xhtml xht
text/css: css
text/javascript application/javascript application/x-javascript application/ecmascript: js mjs cjs
application/json text/json: json map webmanifest geojson ipynb jsonld har topojson gltf dzi
application/manifest+json: webmanifest json
application/ld+json: jsonld json
application/xml text/xml: xml xsl xslt xsd rss atom rdf svg xhtml opml kml gpx wsdl plist pom dtd \
    dzi
application/rss+xml: xml rss
application/atom+xml: xml atom
application/rdf+xml: rdf xml
text/xsl application/xslt+xml: xsl xslt xml
application/opensearchdescription+xml: xml osdx
text/plain: txt
text/markdown: md markdown
text/csv: csv
text/calendar: ics
text/vtt: vtt
text/x-component: rsc htc
image/png image/apng: png apng
image/jpeg image/jpg image/pjpeg: jpg jpeg jpe jfif
image/gif: gif
image/webp: webp
image/avif: avif
image/svg+xml: svg
image/x-icon image/vnd.microsoft.icon: ico cur
image/bmp: bmp
image/tiff: tif tiff
font/woff application/font-woff application/x-font-woff: woff
font/woff2 application/font-woff2: woff2
font/ttf application/x-font-ttf: ttf otf
font/otf: otf ttf
application/vnd.ms-fontobject: eot
audio/mpeg: mp3 mp2 mpga
audio/ogg: ogg oga opus spx
audio/wav audio/x-wav: wav
audio/mp4: m4a mp4 m4b m4s
audio/flac: flac
video/mp4: mp4 m4v m4s m4a
video/webm audio/webm: webm weba
video/ogg: ogv ogg
video/quicktime: mov qt
video/mp2t: ts m2ts mts
application/vnd.apple.mpegurl application/x-mpegurl audio/mpegurl audio/x-mpegurl: m3u8 m3u
application/dash+xml video/vnd.mpeg.dash.mpd: mpd
application/pdf: pdf ai
application/wasm: wasm
application/zip: zip jar epub docx xlsx pptx odt ods odp whl apk xpi kmz wacz egg nupkg war cbz
application/gzip application/x-gzip: gz tgz svgz
application/x-tar: tar gz tgz bz2 xz zst
application/epub+zip: epub
application/msword: doc dot
application/vnd.ms-excel: xls csv
application/vnd.openxmlformats-officedocument.wordprocessingml.document: docx
application/vnd.openxmlformats-officedocument.spreadsheetml.sheet: xlsx
application/vnd.openxmlformats-officedocument.presentationml.presentation: pptx
application/x-shockwave-flash: swf
"""
_ROWS = [line.split(": ") for line in _TABLE.strip().split("\n")]
_EXTENSIONS = {kind: tuple(names.split()) for kinds, names in _ROWS for kind in kinds.split()}
_BY_EXTENSION = {names.split()[0]: kinds.split()[0] for kinds, names in reversed(_ROWS)} | {
    "htm": "text/html",
    "jpeg": "image/jpeg",
    "mjs": "text/javascript",
}
_SIGNATURE = re.compile(
    rb"(?P<png>\x89PNG\r\n)|(?P<jpg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)"
    rb"|(?P<pdf>%PDF-)|(?P<woff>wOFF)|(?P<woff2>wOF2)|(?P<wasm>\0asm)",
    re.DOTALL,
)
# Old servers call whatever they do not know a page.
_PLUGIN = re.compile(rb"(?P<swf>[FCZ]WS[\x01-\x1f])|(?P<java>\xca\xfe\xba\xbe)|(?P<zip>PK\x03\x04)")
_PLUGIN_TYPES = {"swf": "application/x-shockwave-flash", "java": BINARY, "zip": BINARY}
_LOOKS_LIKE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!--|(?:!doctype html|html|head|body|script|iframe|h1|div|font"
    rb"|table|a|style|title|b|br|p|meta|link|img)[\s>])",
    re.IGNORECASE,
)
VIEWER_SIGN = re.compile(
    rb"iiif\.io\\*/api\\*/|iiif\\*/image-api|ImageService[123]|shared-canvas\.org"
    rb"|microsoft\.com\\*/[dD]eepzoom|zoomifytileservice|<IMAGE_PROPERTIES"
)
"""Every description of a zoomable image or a book has one of these."""
_DESCRIPTION = re.compile(
    rb"""(?:\xef\xbb\xbf)?\s*(?:(\{\s*")|(?:<\?xml[^>]*>\s*)?<(?:Image|Collection|IMAGE_PROPERTIES)\s)"""
)
_UNSTATED = ("", "unknown/unknown", "application/unknown", "*/*")
# What a browser would run or draw from disk, though the server sent it as plain text.
_ACTIVE = ("html", "htm", "shtml", "xhtml", "svg", "jpg", "jpeg", "png", "gif", "pdf")
_SERVER_PAGES = ("", "php", "asp", "aspx", "jsp", "cgi", "cfm")


def extension_of(name: str) -> str:
    stem, _, extension = name.rpartition(".")
    return extension.lower() if stem else ""


def from_name(name: str) -> str:
    return _BY_EXTENSION.get(extension_of(name), BINARY)


def sniff(stated: str, name: str, head: bytes) -> str:
    """The type to go by, from the server's word, the URL's file name and the first bytes."""
    unstated = stated in _UNSTATED or "/" not in stated
    vague = unstated or stated in (BINARY, "text/plain")
    if (vague or stated == "text/html") and (signature := _SIGNATURE.match(head)):
        return _BY_EXTENSION[str(signature.lastgroup)]
    if stated == "text/html" and (plugin := _PLUGIN.match(head)):
        return _PLUGIN_TYPES[str(plugin.lastgroup)]
    opening = None if stated.endswith(("json", "xml")) else _DESCRIPTION.match(head)
    if opening and (VIEWER_SIGN.search(head) or name == "info.json"):  # viewers ignore the type
        return "application/json" if opening[1] else "application/xml"
    if unstated:
        return "text/html" if _LOOKS_LIKE_HTML.match(head) else from_name(name)
    if vague and extension_of(name) in ("css", "js", "mjs", "m3u8", "mpd", "webmanifest"):
        return from_name(name)
    return stated


def usual_extension(media_type: str) -> str:
    return _EXTENSIONS.get(media_type, ("",))[0]


def fits(extension: str, media_type: str) -> bool:
    """Whether a file of this type opens rightly from disk under this extension."""
    if media_type == "text/plain":
        return extension not in _ACTIVE and extension not in _SERVER_PAGES
    return extension in _EXTENSIONS.get(media_type, (extension,))


def is_stream_manifest(media_type: str) -> bool:
    """Of HLS or DASH."""
    return usual_extension(media_type) in ("m3u8", "mpd")


def is_text(media_type: str) -> bool:
    return media_type.startswith("text/") or media_type.endswith(
        ("xml", "json", "script", "mpegurl")
    )
