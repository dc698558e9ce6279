"""The review shows the site beside the copy, and puts what is broken first."""

import json
import re

import pytest
from PIL import Image, ImageDraw

from sitecopy.site.snapshot import Site
from sitecopy.store import runs
from sitecopy.store.catalog import Store
from sitecopy.store.renderings import Seen
from sitecopy.verify.review import sampling
from sitecopy.verify.review.camera import Shot
from sitecopy.verify.review.scoring import score
from tests.commands import crawl, sitecopy
from tests.origin import Answer, page

CSS = Answer("body { background: navy; color: white }", "text/css")
TITLE = "<img src=x onerror=alert(1)>"
RESTLESS = """<p id=clock></p><canvas></canvas><script>
clock.append(new Date().toISOString(), ' ', crypto.getRandomValues(new Uint32Array(1)));
const pen = document.querySelector('canvas').getContext('2d');
for (const [i, n] of crypto.getRandomValues(new Uint8Array(1800)).entries()) {
  pen.fillStyle = n % 2 ? 'red' : 'blue'; pen.fillRect(i % 60 * 5, (i / 60 | 0) * 5, 5, 5) }
</script>"""
HINTING = """<script>for (const way of ['attribute', 'property']) {
  const link = Object.assign(document.createElement('link'), {rel: 'preload', as: 'image'});
  if (way === 'attribute') link.setAttribute('imageSrcSet', '/a.svg?w=1 1x, /a.svg?w=2 2x');
  else link.imageSrcset = '/a.svg?w=1 1x';
  document.head.append(link) }
document.body.appendChild(new Image).src = '/a.svg?w=1'</script>"""


def styled(sheet, body="Some words"):
    return f"<link rel=stylesheet href=/{sheet}.css><body>{body}"


def test_what_is_broken_comes_first(serve, out):
    links = "".join(f"<a href={name}.html>{name}</a> " for name in ("damaged", "lacking"))
    origin = serve(
        {
            "/": styled("moved", links + RESTLESS + HINTING),
            "/damaged.html": f"<title>{TITLE}</title>" + styled("damaged"),
            "/lacking.html": styled("absent", "Words <img src=a.png><img src=b.png>"),
            "/moved.css": Answer("", status=301, headers={"Location": "/good.css"}),
            "/good.css": CSS,
            "/a.svg?w=1": Answer('<svg xmlns="http://www.w3.org/2000/svg"/>', "image/svg+xml"),
            "/damaged.css": CSS,
        }
    )
    crawl(origin.url(), out, code=8)
    (out / origin.directory / "damaged.css").write_text("")
    directory = out / ".sitecopy/review"
    directory.mkdir()
    (directory / "9-site.jpg").touch()
    origin.log.clear()
    with Store.open(out, write=True):
        said = sitecopy("verify", out, "--review").stdout
        sitecopy("verify", out, "--picture")
    assert "2 broken, 1 alike" in said
    assert origin.log == []

    review = json.loads((directory / "review.json").read_text())
    damaged, lacking, front = review["samples"]
    assert (review["pages"], review["templates"]) == (3, 3)
    assert (damaged["title"], damaged["path"]) == (TITLE, f"{origin.directory}/damaged.html")
    assert "2 pictures did not load." in lacking["notes"]
    assert (front["url"], front["grade"]) == (origin.url(), "same")
    assert len(list(directory.glob("*.jpg"))) == 6
    site, copy = (Image.open(directory / damaged[side]) for side in ("site", "copy"))
    assert site.size == copy.size
    assert site.getpixel((500, 500))[0] < 9 < 250 < copy.getpixel((500, 500))[0]
    picture = Image.open(out / ".sitecopy/picture.jpg")
    assert (picture.size, picture.getpixel((300, 200))[0] < 9) == ((480, 300), True)
    assert len(re.findall("<img", (directory / "index.html").read_text())) == 6


def test_a_small_section_of_a_large_copy_is_sampled(serve, out, monkeypatch):
    posts = {f"/posts/{number}.html": styled("post") for number in range(40)}
    pages = posts | {"/posts/2/x.html": styled("rare")}
    origin = serve({"/": page(*pages), "/post.css": CSS, "/rare.css": CSS, **pages})
    crawl(origin.url(), out)
    monkeypatch.setattr(sampling, "MOST_READ", 10)
    with Store.open(out) as store:
        chosen = sampling.sample(Site(store, runs.get(store)))
    assert (chosen.pages, chosen.templates) == (42, 3)
    assert chosen.samples[0].url == origin.url()
    assert [each.alike for each in chosen.samples] == pytest.approx([1, 40, 1, 40, 40], rel=0.25)


def shot(text="one two three", colour="black", **fields):
    picture = Image.new("RGB", (320, 320), "white")
    ImageDraw.Draw(picture).rectangle((0, 0, 150, 150), colour)
    return Shot(picture, Seen(text, 0), **{"opened": True} | fields)


TRACKER = {"http://t.test/t.js": "script"}
OWN = {"http://a.test/a.js": "script"}


@pytest.mark.parametrize(
    ("sites", "copies", "crawled", "grade"),
    [
        ([shot("at 10:15:01")], [shot("at 10:15:02")], None, "same"),
        ([shot(), shot(colour="red")], [shot(colour="blue")] * 2, None, "same"),
        ([shot(), shot()], [shot(colour="blue")] * 2, None, "broken"),
        ([shot()] * 2, [shot("", "white"), shot(colour="blue")], None, "broken"),
        ([shot()], [shot("one")], None, "broken"),
        ([shot("Loading")], [shot("Loading")], Seen("one two three", 0), "broken"),
        ([shot("2 days ago")], [shot("2 days ago")], Seen("1 hour ago", 0), "same"),
        ([shot(failed=TRACKER)], [shot(failed=TRACKER)], None, "same"),
        ([shot(failed=OWN)], [shot(failed=OWN)], None, "differs"),
        ([shot(failed=OWN)], [shot()], None, "same"),
        ([shot(failed=OWN)], [shot(colour="blue")], None, "broken"),
        ([shot("", "white", failed=TRACKER)], [shot("", "white")], None, "broken"),
        ([shot()], [shot(opened=False)], None, "broken"),
        ([shot(opened=False)], [shot()], None, "differs"),
    ],
)
def test_grades(sites, copies, crawled, grade):
    assert score(sites, copies, crawled, TRACKER.__contains__).grade == grade


def test_pictures_need_a_page_and_no_other_option(serve, out):
    crawl(serve({"/": Answer("words", "text/plain")}).url(), out)
    assert "has no page" in sitecopy("verify", out, "--picture", code=1).stderr
    assert "no other option" in sitecopy("verify", out, "--review", "--repair", code=2).stderr
