"""A picture may stand in for itself in another size, and never for another."""

import pytest

from sitecopy.util import scripts
from sitecopy.web import pictures

ALIKE = [
    ("/cat/fill/w_800,h_600,q_85/cat.png", "/cat/fill/w_1264,h_700,q_85/cat.png"),
    ("/upload/c_fill%2Cw_800/v1/cat", "/upload/c_fill%2Cw_90/v1/cat"),
    ("/photo-15?w=800&q=80&dpr=2", "/photo-15?w=640&q=80"),
    ("/cat.jpg?width=800.5", "/cat.jpg"),
    ("/_next/image?url=%2Fcat.jpg&w=828&q=75", "/_next/image?url=%2Fcat.jpg&w=64&q=75"),
    ("/cdn-cgi/image/width=800/cat.jpg", "/cdn-cgi/image/width=300/cat.jpg"),
    ("/tr:w-800,h-300/cat.jpg", "/tr:w-400,h-200/cat.jpg"),
    ("/unsafe/800x0/cat.jpg", "/unsafe/300x200/cat.jpg"),
    ("/cat_800x.jpg?v=3", "/cat_200x.jpg?v=3"),
    ("/cat.jpg?resize=800%2C600", "/cat.jpg?resize=80%2C60"),
    ("/thumb/Cat.jpg/800px-Cat.jpg", "/thumb/Cat.jpg/120px-Cat.jpg"),
    ("/AF1QipM3aaaaaaaaaaaaaaaaaaaa=w800-h600", "/AF1QipM3aaaaaaaaaaaaaaaaaaaa=s100"),
    ("/i/0,0,9,9/9,9/0/default.jpg", "/i/0,0,9,9/9,/0/default.png"),
    ("/i/full/!120,120/0/default.jpg", "/i/full/max/0/default.jpg"),
]
UNLIKE = [
    ("/cat/w_800/a.png", "/cat/w_800/b.png"),
    ("/cat/w_800/a.png", "/cat/w_40,blur_2/a.png"),
    ("/image?id=7&w=800", "/image?id=8&w=640"),
    ("/a.png?x=0&w=800", "/a.png?x=800&w=640"),
    ("/photos/800/a.jpg", "/photos/801/a.jpg"),
    ("/W102/cover.jpg", "/W103/cover.jpg"),
    ("/map_256x512.png", "/map_512x256.png"),
    ("/chart.png?w=12", "/chart.png?w=13"),
    ("/work.php?w=1203", "/work.php?w=1204"),
    ("/a.png?show=800", "/a.png?show=900"),
    ("/i/0,0,9,9/9,/0/default.jpg", "/i/9,0,9,9/9,/0/default.jpg"),
    ("/i/full/90,/90/default.jpg", "/i/full/90,/0/default.jpg"),
]
HOST = "http://127.0.0.1:80"


@pytest.mark.parametrize(("wanted", "saved"), ALIKE + UNLIKE)
def test_which_may_stand_in(wanted, saved):
    size = pictures.sized(HOST + wanted)
    stands_in = size.may_differ and size.picture in pictures.by_picture([HOST + saved])
    assert stands_in == ((wanted, saved) in ALIKE)


def test_the_nearest_is_sharp_if_it_can_be():
    sizes = [(100, "a"), (400, "b"), (900, "c")]
    assert [pictures.nearest(width, sizes) for width in (50, 101, 150, 2000)] == list("aabc")


def test_the_script_agrees(chromium):
    urls = [HOST + path for pair in ALIKE + UNLIKE for path in pair]
    code = scripts.joined("present/pictures.js", PICTURES=pictures.RULES)
    with chromium.new_page() as tab:
        found = tab.evaluate(f"urls => {code.replace('})();', 'return urls.map(sized)})()')}", urls)
    for url, size in zip(urls, found, strict=True):
        assert (size["picture"], size["width"], size["mayDiffer"]) == pictures.sized(url)
    for (_, saved), size in zip(ALIKE, found[::2], strict=False):
        assert (HOST + saved).startswith(f"http://{size['start']}")
