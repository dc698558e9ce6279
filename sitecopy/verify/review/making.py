"""Make a review, or the picture of a front page, and leave it in the store's directory."""

from __future__ import annotations

import asyncio
import io
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote

from PIL import Image

from sitecopy.errors import SitecopyError
from sitecopy.report.facts import REVIEW_PAGE
from sitecopy.site.snapshot import Site
from sitecopy.store import renderings
from sitecopy.store.renderings import Seen
from sitecopy.util import atomic, templates
from sitecopy.verify.review import sampling, scoring
from sitecopy.verify.review.camera import Camera, Shot, camera_for
from sitecopy.verify.review.sampling import SampledPage
from sitecopy.verify.review.scoring import Grade, Score

DATA = "review.json"
PICTURE = "picture.jpg"
SECONDS = 25.0
"""No further sample is begun after this long."""

_AT_ONCE = 2
_PICTURE_SIZE = (480, 300)


class NoPage(SitecopyError):
    def __init__(self, site: Site) -> None:
        super().__init__(f"{site.store.folder} has no page to take a picture of")


@dataclass(frozen=True, slots=True)
class ReviewedPage:
    """The fields are the keys of a sample in review.json."""

    url: str
    title: str
    path: str
    template: str
    alike: int
    site: str
    copy: str
    source: str
    difference: float
    grade: Grade
    notes: list[str]


@dataclass(frozen=True, slots=True)
class PictureReview:
    """The fields are the keys in review.json."""

    run: int
    made: float
    pages: int
    templates: int
    samples: list[ReviewedPage]


@dataclass(frozen=True, slots=True)
class _Pair:
    page: SampledPage
    site: bytes
    copy: bytes
    score: Score


def make_review(site: Site, program: str, most: int | None = None) -> PictureReview:
    """It replaces the review before. `most` lowers the number of samples."""
    chosen = sampling.sample(site, min(most or sampling.MOST_SAMPLES, sampling.MOST_SAMPLES))
    if not chosen.samples:
        raise NoPage(site)
    pairs = asyncio.run(_photograph(site, program, chosen.samples))
    pairs.sort(key=lambda pair: (-pair.score.difference, chosen.samples.index(pair.page)))
    samples = [_reviewed(number, pair) for number, pair in enumerate(pairs)]
    review = PictureReview(site.run.id, time.time(), chosen.pages, chosen.templates, samples)
    _write(site, review, pairs)
    return review


def make_picture(site: Site, program: str) -> Path:
    async def shoot(page: SampledPage) -> Shot:
        async with camera_for(site, program) as camera:
            camera.viewport = (1280, 800)
            return await camera.of_copy(page, words=1 if _crawled(site, page) else 0)

    if (page := sampling.front_page(site)) is None:
        raise NoPage(site)
    shot = asyncio.run(shoot(page))
    if not shot.opened:
        raise SitecopyError(f"cannot take a picture of {page.path}: it does not open")
    path = site.store.path / PICTURE
    atomic.write(path, _jpeg(shot.picture.resize(_PICTURE_SIZE, Image.Resampling.LANCZOS)))
    return path


async def _photograph(site: Site, program: str, pages: list[SampledPage]) -> list[_Pair]:
    pairs: list[_Pair] = []

    async def work(camera: Camera, left: Iterator[SampledPage], end: float) -> None:
        while time.monotonic() < end and (page := next(left, None)):
            pairs.append(await _compare(site, camera, page))

    async with camera_for(site, program) as camera:
        left, end = iter(pages), time.monotonic() + SECONDS
        await asyncio.gather(*(work(camera, left, end) for _ in range(_AT_ONCE)))
    return pairs


async def _compare(site: Site, camera: Camera, page: SampledPage) -> _Pair:
    crawled = _crawled(site, page)
    words = len(crawled.text.split()) if crawled else 0
    visits = [await asyncio.gather(camera.of_site(page, words), camera.of_copy(page, words))]
    if scoring.may_be_chance(*visits[0]):
        words = max(shot.words for shot in visits[0])
        again = camera.of_site(page, words, same_luck=False), camera.of_copy(page, words)
        visits.append(await asyncio.gather(*again))
    sites, copies = zip(*visits, strict=True)
    score = scoring.score(sites, copies, crawled, camera.originals.is_excused)
    return _Pair(page, _jpeg(_shown(sites)), _jpeg(_shown(copies)), score)


def _crawled(site: Site, page: SampledPage) -> Seen | None:
    rendering = renderings.get(site.store, page.capture, site.run.id)
    return rendering.seen if rendering else None


def _shown(visits: Sequence[Shot]) -> Image.Image:
    return max(visits, key=lambda shot: (shot.opened, shot.words)).picture


def _jpeg(picture: Image.Image) -> bytes:
    data = io.BytesIO()
    picture.save(data, "JPEG", quality=80)
    return data.getvalue()


def _reviewed(number: int, pair: _Pair) -> ReviewedPage:
    page, score = pair.page, pair.score
    return ReviewedPage(
        url=page.url,
        title=page.title,
        path=page.path,
        template=page.template,
        alike=page.alike,
        site=f"{number}-site.jpg",
        copy=f"{number}-copy.jpg",
        source="replay",
        difference=score.difference,
        grade=score.grade,
        notes=score.notes,
    )


def _write(site: Site, review: PictureReview, pairs: list[_Pair]) -> None:
    """The data goes first and comes last, so that it never names another review's pictures."""
    store = site.store
    page = store.path / REVIEW_PAGE
    directory = page.parent
    directory.mkdir(exist_ok=True)
    for old in (directory / DATA, page, *directory.glob("*.jpg")):
        old.unlink(missing_ok=True)
    for sample, pair in zip(review.samples, pairs, strict=True):
        atomic.write(directory / sample.site, pair.site)
        atomic.write(directory / sample.copy, pair.copy)
    folder = "../../" if store.path.parent == store.folder else store.folder.as_uri() + "/"
    hrefs = {each.path: folder + quote(each.path, errors="replace") for each in review.samples}
    html = templates.render("verify/review/templates/review.html", review=review, hrefs=hrefs)
    atomic.write(page, html.encode(errors="replace"))
    atomic.write(directory / DATA, json.dumps(asdict(review)).encode())
