"""Descriptions of zoomable images and books. The tiles' URLs are those that viewers ask for."""

# ruff: noqa: E501

import json
import random
import re

import pytest

from sitecopy.links.find import can_hold_links
from sitecopy.links.viewers.tiles import description_of
from sitecopy.web import media
from sitecopy.web.documents import DocumentError, Role
from tests.links.reading import SITE, URL, find, short, urls

DZI = '<Image xmlns="http://schemas.microsoft.com/deepzoom/2008" Format="png" Overlap="1" TileSize="254"><Size Width="{}" Height="{}"/>{}</Image>'
DZI_FIELDS = {"xmlns": "http://schemas.microsoft.com/deepzoom/2008", "Format": "jpg", "TileSize": "256", "Size": {"Width": 2, "Height": "1"}}  # fmt: skip
TILED = {"tiles": [{"width": 256, "scaleFactors": [1, 2, 4]}]}


def info(version=2, level=2, width=601, height=300, **more):
    profile = f"level{level}" if version == 3 else [f"http://iiif.io/api/image/2/level{level}.json"]
    context = f"http://iiif.io/api/image/{version}/context.json"
    name = "id" if version == 3 else "@id"
    return {"@context": context, name: f"{SITE}/i", "profile": profile, "width": width, "height": height} | more  # fmt: skip


def read(fields, path="/i/info.json", kind="application/json", **options):
    body = fields if isinstance(fields, str) else json.dumps(fields)
    return find(body, kind, url=SITE + path, **{"role": Role.ASSET, "page": URL} | options)


def named(document, *, guess=False, role=Role.ASSET):
    found = (x for x in document.links if x.guess == guess and x.role is role)
    return {short(x.url).removeprefix("/i/").removesuffix("/0/default.jpg") for x in found}


def test_iiif_2():
    document = read(info(**TILED))
    assert named(document) == {
        *("0,0,256,256/256,", "256,0,256,256/256,", "512,0,89,256/89,"),
        *("0,256,256,44/256,", "256,256,256,44/256,", "512,256,89,44/89,"),
        *("0,0,512,300/256,", "512,0,89,300/45,", "full/151,"),
    }
    assert named(document, guess=True) == {"0,0,601,300/151,"}  # Leaflet's


def test_iiif_3_has_both_sides_and_a_preferred_format():
    found = named(read(info(3, preferredFormats=["jp2", "webp"], **TILED)))
    assert {"512,0,89,300/45,150/0/default.webp", "full/151,75/0/default.webp"} <= found


def test_iiif_1_and_scales_that_are_not_offered():
    old = {"@context": "http://library.stanford.edu/iiif/image-api/1.1/context.json", "width": 601, "height": 300}  # fmt: skip
    document = read(old | {"tile_width": 256, "scale_factors": [1, 4]})
    assert "512,256,89,44/89,/0/native.jpg" in named(document)
    assert "512,0,89,300/45,/0/native.jpg" in named(document, guess=True)


def test_a_static_server_is_tried_for_each_makers_spelling():
    document = read(info(level=0, sizes=[{"width": 300, "height": 150}], **TILED))
    assert {"512,0,89,300/45,", "512,0,89,300/44,", "full/151,", "full/300,"} <= named(
        document, guess=True
    )
    assert "0,0,512,300/256," in named(document)
    moved = read(info(level=0, **TILED) | {"@id": "http://localhost:4000/i"})
    assert "0,0,256,256/256," in named(moved, guess=True)


def test_an_image_without_tiles():
    sizes = [{"width": 60, "height": 30}, {"width": 601, "height": 300}]
    assert named(read(info(level=0, sizes=sizes))) == {"full/60,", "full/601,"}
    assert named(read(info(3, level=0))) == {"full/max"}
    assert "512,256,89,44/89," in named(read(info()))


def test_each_level_covers_the_image_once():
    chance = random.Random(1)
    for _ in range(60):
        width, height, side = (chance.randint(1, n) for n in (3000, 3000, 400))
        tiles = [{"width": side + 100, "height": side + 150}]
        regions = [x.split("/")[0] for x in named(read(info(3, 2, width, height, tiles=tiles)))]
        boxes = [(0, 0, width, height) if x == "full" else tuple(map(int, x.split(","))) for x in regions]  # fmt: skip
        assert all(x + w <= width and y + h <= height for x, y, w, h in boxes)
        levels = sum(x == y == 0 for x, y, _, _ in boxes)
        assert sum(w * h for _, _, w, h in boxes) == levels * width * height


def test_deep_zoom():
    document = read(DZI.format(509, 254, ""), "/m.dzi?k=1", "application/xml")
    stated = {"9/0_0", "9/1_0", "9/2_0", "8/0_0", "8/1_0", "7/0_0"}
    assert named(document) == {f"/m_files/{tile}.png?k=1" for tile in stated}
    assert named(document, guess=True) == {f"/m_files/{n}/0_0.png?k=1" for n in range(7)}
    assert "/m_files/1/0_0.jpg" in named(read({"Image": DZI_FIELDS}, "/m.dzi"))
    assert "t/1/0_0.jpg" in named(read({"Image": DZI_FIELDS | {"Url": "t/"}}, "/m.dzi"))
    jsonp = f"m({json.dumps({'Image': DZI_FIELDS})})"
    assert "/m_files/1/0_0.jpg" in named(read(jsonp, "/m.js", "text/javascript"))


def test_a_sparse_image_and_a_collection():
    rectangle = '<DisplayRects><DisplayRect><Rect X="300" Y="0" Width="9" Height="9"/></DisplayRect></DisplayRects>'
    found = named(read(DZI.format(1000, 9, rectangle), "/m.xml", "text/xml"), guess=True)
    assert {x for x in found if "/10/" in x} == {"/m_files/10/1_0.png"}
    collection = '<Collection xmlns="http://schemas.microsoft.com/deepzoom/2008"><Items><I Source="a.xml"/></Items></Collection>'
    assert named(read(collection, "/c/all.xml", "text/xml")) == {"/c/a.xml"}


@pytest.mark.parametrize(("count", "top"), [(4, "1-2-0"), (6, "2-2-0")])
def test_zoomify_rounds_as_its_number_of_tiles_shows(count, top):
    text = f'<IMAGE_PROPERTIES WIDTH="513" HEIGHT="9" NUMTILES="{count}" TILESIZE="256" />'
    found = named(read(text, "/z/ImageProperties.xml", "text/xml"))
    assert (len(found), max(found)) == (count, f"/z/TileGroup0/{top}.jpg")


def test_zoomify_groups():
    text = '<IMAGE_PROPERTIES WIDTH="4096" HEIGHT="4096" NUMTILES="341" TILESIZE="256"/>'
    found = named(read(text, "/z/ImageProperties.xml", "text/xml"))
    assert {"/z/TileGroup0/4-10-10.jpg", "/z/TileGroup1/4-11-10.jpg"} <= found


def presentation(version, **fields):
    return {"@context": [f"http://iiif.io/api/presentation/{version}/context.json"], **fields}


def test_a_manifest_names_its_images_and_not_its_ids():
    service = {"@id": "/s2/", "profile": "http://iiif.io/api/image/2/level1.json"}
    image = {"resource": {"@id": "/big.jpg", "service": service}, "on": "/c1"}
    canvas = {"@id": "/c1.json", "images": [image], "otherContent": ["/notes"], "thumbnail": "/t.jpg"}  # fmt: skip
    search = {"@id": "/search", "profile": "http://iiif.io/api/search/0/search"}
    old = read(presentation(2, sequences=[{"canvases": [canvas]}], within="/all", service=search))
    assert named(old) == {"/s2/info.json"}
    assert named(old, guess=True) == {"/big.jpg", "/notes", "/t.jpg"}

    choice = [{"id": "/a.jpg", "type": "Image"}, {"service": [{"id": "/s3", "type": "ImageService3"}]}]  # fmt: skip
    bodies = [{"type": "Choice", "id": "/no", "items": choice}, {"id": "/f.mp4", "type": "Video"}]
    canvas = {"id": "/c", "items": [{"id": "/p", "items": [{"id": "/n", "body": bodies}]}]}
    new = read(presentation(3, items=[canvas], rendering=[{"id": "/b.pdf"}], partOf=[{"id": "/x"}]))
    assert named(new) == {"/a.jpg", "/s3/info.json", "/f.mp4"}
    assert named(new, role=Role.PAGE) == {"/b.pdf"}
    assert len(new.links) == 4


def test_another_sites_catalogue_is_for_the_scope_to_judge():
    def members(host, count):
        items = [{"id": f"http://{host}/m{n}", "type": "Manifest"} for n in range(count)]
        items.append({"id": f"http://{host}/more", "type": "Collection"})
        document = read(presentation(3, type="Collection", items=items))
        return len(named(document)), len(named(document, role=Role.PAGE))

    assert members("iiif.site.test", 500) == (501, 0)
    assert members("else.test", 3) == (3, 1)
    assert members("else.test", 500) == (0, 501)
    old = presentation(2, manifests=[{"@id": "/m"}]) | {"@type": "sc:Collection"}
    assert named(read(old, "/iiif/top", role=Role.PAGE)) == {"/m"}


@pytest.mark.parametrize(
    ("markup", "wanted"),
    [
        ("<script>OpenSeadragon({tileSources: ['m.dzi']})</script>", "m.dzi"),
        ("<script>var u = 'http://else.test/i/info.json'</script>", "http://else.test/i/info.json"),
        ("<script>Mirador.viewer({windows: [{manifestId: '/m/7'}]})</script>", "/m/7"),
        ("<div data-manifest=/m/7></div>", "/m/7"),
        ("<div data-image='m.dzi'></div>", "m.dzi"),
        ("<iframe src='/uv/#?manifest=..%2Fm%2F7&c=0'></iframe>", "/m/7"),
        ("<script>Z.showImage('v', 'z/a')</script>", "z/a/ImageProperties.xml"),
        ("<embed src=v.swf flashvars='zoomifyImagePath=z/a/&x=1'>", "z/a/ImageProperties.xml"),
        ("<script>const url = 'a.pdf'; pdfjsLib.getDocument(url)</script>", "a.pdf"),
        ("<script>pdfjs.GlobalWorkerOptions.workerSrc = '/w.mjs'</script>", "/w.mjs"),
        ("<script>v({a: x(), s: [{type: 'zoomifytileservice', width: 9, height: 9, tilesUrl: `z/`}]})</script>", "z/TileGroup0/0-0-0.jpg"),
        (f"<base href=/b/><script>v({{s: {json.dumps({'Image': DZI_FIELDS | {'Url': 't/'}})}}})</script>", "/b/t/1/0_0.jpg"),
        (f"<div data-source='{json.dumps([info(**TILED)])}'></div>", "/i/full/151,/0/default.jpg"),
    ],
)  # fmt: skip
def test_what_a_page_gives_its_viewer(markup, wanted):
    assert wanted in urls(markup)
    assert wanted not in urls(markup, scripts=False)


def test_a_viewers_own_address():
    viewer = "<script src=../build/pdf.mjs></script>"
    assert "/a b.pdf".replace(" ", "%20") in urls(viewer, url=f"{URL}?file=%2Fa%20b.pdf")
    assert urls("<script>1</script>", url=f"{URL}?file=%2Fa.pdf") == []


@pytest.mark.parametrize(
    "markup",
    [
        "<script>open_(id + '/info.json', 'a' + name + 'x.dzi')</script>",
        "<script>const name = 'report.pdf', manifest = 'cargo'</script>",
        f"<pre>{json.dumps(info(**TILED))}</pre>",
        f"<script type=application/json>{json.dumps([{'service': info()}])}</script>",
    ],
)
def test_what_only_looks_like_it(markup):
    assert urls(markup) == []


@pytest.mark.parametrize("stated", ["", "text/html", "text/plain", "application/octet-stream"])
def test_the_stated_type_does_not_matter(stated):
    assert media.sniff(stated, "x", json.dumps(info()).encode()) == "application/json"
    assert media.sniff(stated, "x", DZI.encode()) == "application/xml"
    assert "json" not in media.sniff(stated, "x", b"See http://iiif.io/api/image")


def test_wget_and_downloads_are_left_alone():
    assert read(info(**TILED), scripts=False) is None
    assert not can_hold_links("application/json", f"{SITE}/i/info.json", Role.PAGE, scripts=False)
    assert not can_hold_links("application/json", f"{SITE}/dump.json", Role.PAGE)


def test_past_the_limit_the_coarse_levels_are_kept():
    document = read(info(**TILED), most_tiles=5)
    assert (document.tiles, document.tiles_left) == (9, 6)
    assert named(document) == {"0,0,512,300/256,", "512,0,89,300/45,", "full/151,"}
    vast = read(info(width=2**30, height=2**30, tiles=[{"width": 1}]), most_tiles=50)
    assert len(vast.links) < 50 < vast.tiles_left
    with pytest.raises(DocumentError):
        read(info(width=9999, height=9999, tiles=[{"width": 99}]) | {"@id": "/" + "a" * 99_999})


def test_a_first_tile_leads_to_its_description():
    def of(path, referrer=URL):
        return [short(link.url) for link in description_of(SITE + path, referrer)]

    assert of("/z/TileGroup0/2-0-0.jpg") == ["/z/ImageProperties.xml"]
    assert of("/m_files/8/0_0.jpg") == ["/m.dzi"]
    assert of("/m_files/8/0_0.jpg", f"{SITE}/m.xml") == of("/page_files/0_0.jpg") == []


def test_damaged_descriptions_raise_nothing():
    chance = random.Random(2)
    odd = ["null", "[]", "{}", '""', "-1", "1e999", "NaN", "true", '[{"id": 1}]', '"http://["', '"\\ud800"']  # fmt: skip
    sound = [
        info(level=0, sizes=[{"width": 300, "height": 150}], preferredFormats=["png"], **TILED),
        {"Image": DZI_FIELDS | {"Url": "t/", "DisplayRect": [{"Rect": {"X": 1, "Width": 1}}]}},
        {"type": "zoomifytileservice", "width": 600, "height": 9, "tilesUrl": "z/", "tileSize": 99},
        presentation(3, type="Collection", items=[{"id": "/m", "thumbnail": {"service": info()}}]),
    ]
    found = 0
    for _ in range(600):
        text = json.dumps(chance.choice(sound))
        value = chance.choice(list(re.finditer(r'(?<=: )(?:"[^"]*"|\d+|\[[^\[\]]*\])', text)))
        text = text[: value.start()] + chance.choice(odd) + text[value.end() :]
        found += bool(read(text, most_tiles=30))
        found += bool(urls(f"<script>v({text})</script>", most_tiles=30))
    assert found > 600
