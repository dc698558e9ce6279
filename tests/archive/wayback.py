"""Captures for tests: as a WARC for pywb, or behind a stand-in for the Wayback Machine."""

import hashlib
import io
import json
import mimetypes
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import format_datetime, formatdate, parsedate_to_datetime
from http.client import responses
from urllib.parse import parse_qsl, quote_plus, unquote_plus, urljoin, urlsplit

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.origin import Answer, redirect


@dataclass
class Shot:
    """One capture. `stamp` is padded to 14 digits."""

    url: str
    stamp: str
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    is_revisit: bool = False

    def __post_init__(self):
        self.stamp += "00000101000000"[len(self.stamp) :]
        self.body = self.body.encode() if isinstance(self.body, str) else self.body
        self.type = mimetypes.guess_type(urlsplit(self.url).path)[0] or "text/html"
        self.date = datetime.strptime(self.stamp + "Z", "%Y%m%d%H%M%S%z").astimezone(UTC)
        self.key = url_key(self.url)


def moved(url, stamp, location):
    return Shot(url, stamp, "Moved", 301, {"Location": location})


def write_warc(path, shots):
    with path.open("wb") as file:
        writer = WARCWriter(file)
        for shot in shots:
            pairs = {"Content-Type": shot.type, "Content-Length": str(len(shot.body))}
            line = f"{shot.status} {responses[shot.status]}"
            record = writer.create_warc_record(
                shot.url,
                "response",
                payload=io.BytesIO(shot.body),
                length=len(shot.body),
                http_headers=StatusAndHeaders(line, [*(pairs | shot.headers).items()], "HTTP/1.1"),
                warc_headers_dict={"WARC-Date": f"{shot.date:%Y-%m-%dT%H:%M:%SZ}"},
            )
            writer.write_record(record)


def url_key(url):
    url = re.sub(r"(phpsessid|sid)=\w{32}(&|$)", "", url.lower()).removesuffix("?")
    host, _, rest = re.sub(r"^\w+://(www\.)?|:80(?=/)", "", url).partition("/")
    return f"{','.join(reversed(host.split('.')))})/{rest.rstrip('/')}"


class Wayback:
    """A `fallback` for an Origin, which answers as the Wayback Machine's open-source server does.

    `paging` is "resumeKey" or "page". `broken` maps a timestamp to the answer for its replay.
    """

    def __init__(self, shots, *, paging="resumeKey", rows=4, services=("cdx", "timemap", "gate")):
        self.shots = sorted(shots, key=lambda shot: (shot.key, shot.stamp))
        self.paging, self.rows, self.services = paging, rows, services
        self.broken = {}

    def __call__(self, asked):
        path, _, query = asked.target.partition("?")
        if path == "/cdx/search/cdx" and "cdx" in self.services:
            return self.cdx(dict(parse_qsl(query)))
        if match := re.fullmatch(r"/web/(\d{14})(id_)?/(.*)", asked.target):
            return self._replay(*match.groups())
        if match := re.fullmatch(r"/web/timemap/link/(?:(\d+)/)?(.*)", asked.target):
            return self._timemap(int(match[1] or 0), match[2])
        if (match := re.fullmatch(r"/web/(http.*)", asked.target)) and "gate" in self.services:
            wanted = parsedate_to_datetime(asked.headers["Accept-Datetime"] or formatdate())
            shot = self._nearest(match[1], f"{wanted:%Y%m%d%H%M%S}")
            return shot and redirect(f"/web/{shot.stamp}/{shot.url}")
        return None

    def _of(self, url):
        key = url_key(url)
        return [shot for shot in self.shots if shot.key == key]

    def _nearest(self, url, stamp):
        date = Shot(url, stamp).date
        return min(self._of(url), key=lambda s: (abs(s.date - date), s.url != url), default=None)

    def cdx(self, query):
        shots = self._of(query["url"])
        if query.get("matchType") == "prefix":
            shots = [s for s in self.shots if url_key(s.url).startswith(url_key(query["url"]))]
        if "showNumPages" in query:
            pages = -(-len(shots) // self.rows) if self.paging == "page" else 1
            return Answer(f"{pages}\n", "text/plain")
        start = unquote_plus(query.get("resumeKey", ""))  # for the second time
        shots = [
            shot
            for shot in shots
            if f"{shot.key} {shot.stamp}" >= start
            and query.get("from", "") <= shot.stamp <= query.get("to", "9")
            and query.get("filter") in (None, f"statuscode:{shot.status}")
        ]
        limit = min(self.rows, int(query.get("limit", self.rows)))
        shots = shots[int(query.get("page", 0)) * self.rows :]
        shots = shots[limit:] if limit < 0 else shots[:limit]
        table = [
            [
                url_key(shot.url),
                shot.stamp,
                shot.url,
                *(("warc/revisit", "-") if shot.is_revisit else (shot.type, str(shot.status))),
                hashlib.sha1(shot.body).hexdigest(),
                "500",
            ]
            for shot in shots
        ]
        if table:
            names = "urlkey timestamp original mimetype statuscode digest length"
            table.insert(0, names.split())
        if self.paging == "resumeKey" and query.get("showResumeKey") and len(shots) == limit:
            table += [[], [quote_plus(f"{shots[-1].key} {shots[-1].stamp}!")]]
        return Answer(json.dumps(table), "application/json")

    def _timemap(self, first, url):
        shots = self._of(url)
        links = [
            f'</web/{shot.stamp}/{shot.url}>; rel="memento"; '
            f'datetime="{format_datetime(shot.date, usegmt=True)}"'
            for shot in shots[first : first + self.rows]
        ]
        if shots[first + self.rows :]:
            links.append(f'</web/timemap/link/{first + self.rows}/{url}>; rel="timemap"')
        if links and "timemap" in self.services:
            return Answer(
                ",\n".join([f'<{url}>; rel="original"', *links]), "application/link-format"
            )
        return None

    def _replay(self, stamp, is_raw, url):
        shot = self._nearest(url, stamp)
        if stamp in self.broken or shot is None:
            return self.broken.get(stamp)
        if shot.stamp != stamp:
            return redirect(f"/web/{shot.stamp}{is_raw or ''}/{shot.url}")
        headers = {f"x-archive-orig-{name.lower()}": text for name, text in shot.headers.items()}
        if location := headers.pop("x-archive-orig-location", None):
            headers["Location"] = f"/web/{stamp}id_/{urljoin(shot.url, location)}"
        headers |= {
            "Memento-Datetime": format_datetime(shot.date, usegmt=True),
            "Link": f'<{shot.url}>; rel="original"',
            "X-Archive-Src": "some.warc.gz",
            "X-NID": "the archive's",
            "Set-Cookie": "archive=1",
        }
        return Answer(shot.body + (b"" if is_raw else b"BANNER"), shot.type, shot.status, headers)
