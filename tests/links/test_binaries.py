"""The readers of Flash, Java and PDF, and of what a page hands to a plug-in."""

import random
import struct
import zlib

import pytest

from sitecopy.links import harvest, players, playlists
from sitecopy.links.binaries import pdf
from sitecopy.links.binaries.find import Binary, look_inside
from sitecopy.web.plugins import Player, RelativeTo, Trust
from tests.links import binaries as b
from tests.links.binaries import CLASS, EVERYWHERE, PLAYLIST
from tests.links.reading import SITE, find, saved

FILE = SITE + "/media/inner/file"
PLAYER = Player(SITE + "/page/", SITE + "/base/", SITE + "/media/main.swf")


def resolved(references, player=PLAYER):
    targets = (players.target(reference, FILE, player) for reference in references)
    return {target.url.removeprefix(SITE) for target in targets if target}


def inside(body, kind=Binary.MOVIE):
    contents = look_inside(kind, body, FILE)
    assert not contents.problem
    return resolved(contents.references)


def given(page):
    """Each movie, with what it is given."""
    found = {}
    for embed in find(page).embeds:
        movie = embed.player.movie.removeprefix(SITE)
        found.setdefault(movie, set()).update(resolved(embed.references, embed.player))
    return found


@pytest.mark.parametrize("packing", "FCZ")
def test_every_place_in_a_movie(packing):
    names = "frame pushed pooled unused.jpg sprite init old over click event filtered field?a&b"
    expected = {f"/base/{name}" for name in f"{names} carried three.xml".split()}
    assert inside(b.movie(*EVERYWHERE, packing=packing)) == expected | {"/media/inner/library.swf"}


def test_strings_are_joined_and_streams_go_by_the_movie():
    code = b.push("dir", "photos/") + b"\x1d" + b.push("dir") + b"\x1c" + b.push("1.jpg") + b"\x47"
    joined = b.push("parts/", "a.swf") + b"\x21" + b.push("_level1") + b.get_url2()
    found = inside(b.movie(b.actions(code, joined, b.call("stream", "play", "v.flv"))))
    assert found == {
        *("/base/photos/1.jpg", "/base/1.jpg", "/base/parts/a.swf"),
        *("/media/v.flv", "/media/inner/v.flv"),
    }


def test_what_only_looks_like_a_url():
    words = ["Could not load config.xml", "flash.display", "1.5", ".jpg", "/clip:x", "image/png"]
    words += ["www.example.org", "mailto:a@b.pl", "sendmail.php", "a.b = c.txt", "Main.as"]
    commands = b.get_url("FSCommand:quit") + b.get_url("", "_level1") + b.get_url("javascript:f()")
    posts = b.push("form.php", "") + b.get_url2(2) + b.call("form", "sendAndLoad", "order.php")
    spaces = b.bytecode(*words, namespaces=["flash.xml", "http://adobe.com/AS3/2006/builtin"])
    assert inside(b.movie(b.actions(b.pool(*words), commands, posts), spaces)) == set()


def test_roles_and_trust():
    code = b.get_url("a.html") + b.get_url("b.swf", "_level2") + b.call("xml", "load", "c.php")
    found = look_inside(Binary.MOVIE, b.movie(b.actions(code, b.push("d.pdf"))), FILE).references
    assert [(each.text, each.is_page, each.trust) for each in found] == [
        ("a.html", True, Trust.STATED),
        ("b.swf", False, Trust.STATED),
        ("c.php", False, Trust.GUESSED),
        ("d.pdf", True, Trust.GUESSED),
    ]


def test_a_cut_movie_gives_what_it_has():
    whole = b.movie(b.actions(b.get_url("first")), b.tag(6, random.Random(1).randbytes(900)))
    for body in (whole[:-200], b"CWS" + whole[3:8] + zlib.compress(whole[8:])[:-200]):
        contents = look_inside(Binary.MOVIE, body, FILE)
        assert resolved(contents.references) == {"/base/first"} and "cut" in contents.problem


def test_limits(monkeypatch):
    def problem(body, kind=Binary.MOVIE):
        return look_inside(kind, body, FILE).problem

    nested = b""
    for _ in range(40):
        nested = b.sprite(nested)
    assert "nest" in problem(b.movie(nested))
    assert "64 MiB" in problem(b"ZWS\x0d" + struct.pack("<I", 1 << 31) + bytes(20))
    assert "10,000" in problem(b.movie(b.actions(*(b.get_url(f"{n}") for n in range(10_001)))))
    monkeypatch.setattr(harvest, "MAX_UNPACKED", 1 << 20)
    monkeypatch.setattr(harvest, "MAX_RECORDS", 1000)
    zeros = bytes(2 << 20)
    assert "1 MiB" in problem(b"CWS\x08" + struct.pack("<I", 30) + zlib.compress(zeros))
    assert "1 MiB" in problem(b.jar({"A.class": zeros}), Binary.ARCHIVE)
    assert "records" in problem(b.movie(b.tag(1) * 1001))


def test_class():
    classes = {f"/base/org/app/{name}.class" for name in ("Main$1", "Cell", "Shape", "Plugin")}
    files = {"/base/logo.gif", "/base/org/app/logo.gif", "/page/logo.gif"}
    assert inside(CLASS, Binary.CLASS) == classes | files


def test_resource_bundles():
    literals = ["org.app.Texts", "messages", "Two words", "label.ok"]
    user = b.java_class("Main", ["java/util/ResourceBundle"], literals)
    added = inside(user, Binary.CLASS) - inside(b.java_class("Main", [], literals), Binary.CLASS)
    assert added == {"/base/org/app/Texts.properties", "/base/messages.properties"}


def test_archive_asks_for_nothing_that_it_holds():
    held = {f"org/app/{n}.class": b.java_class(f"org/app/{n}") for n in ("Main$1", "Cell", "Shape")}
    files = held | {"org/app/Main.class": CLASS, "org/app/logo.gif": b"", "__MACOSX/._A.class": b""}
    found = inside(b.jar(files, "lib/one.jar . two.jar"), Binary.ARCHIVE)
    assert found == {
        "/base/org/app/Plugin.class",
        "/media/inner/lib/one.jar",
        "/media/inner/two.jar",
    }


def test_flashvars():
    page = """<object classid="clsid:D27CDB6E-AE6D" codebase="http://adobe.test/flash.cab">
    <param name=FlashVars value="list=data%2Flist.xml&amp;v=1.5&mp3=a.mp3|b+c.mp3&amp;link=/to/">
    <param name=movie value=/m/a.swf><param name=base value=.></object>
    <embed src=/m/b.swf base=/other flashvars="image=i.jpg&text=See it. Now">
    <embed src=/m/c.swf flashvars="file=v.flv"><embed src=film.mov>"""
    assert given(page) == {
        "/m/a.swf": {"/m/data/list.xml", "/m/a.mp3", "/m/b%20c.mp3", "/to/"},
        "/m/b.swf": {"/other/i.jpg"},
        "/m/c.swf": {"/m/v.flv", "/dir/v.flv"},
    }


@pytest.mark.parametrize(
    "code",
    [
        'swfobject.embedSWF("/m/a.swf", "id", 9, 9, "8.0.0", null, {xml: "l.xml"}, {base: "/b/"})',
        'var v = {}; v.xml = "l.xml"; p.base = "/b/"; // "no.xml"\nswfobject.embedSWF("/m/a.swf")',
        "s = new SWFObject('/m/a.swf'); s.addVariable('x', 'l.xml'); s.addParam('base', '/b')",
        "s = new SWFObject('/m/a.swf'); s.addParam('flashvars', 'a=1&x=%2Fb%2Fl.xml')",
        "AC_FL_RunContent('codebase', 'http://adobe.test/f.cab', 'src', '/m/a', 'base', '/b/',"
        "'pluginspage', 'http://adobe.test/go', 'FlashVars', 'x=l.xml', 'movie', '/m/a')",
        "document.write('<object data=/m/a.swf>'); document.write('<param name=base value=/b/>');"
        "document.write('<param name=flashvars value=x=l.xml>')",
    ],
)
def test_scripts_that_embed(code):
    assert given(f"<script>{code}</script>") == {"/m/a.swf": {"/b/l.xml"}}


def test_variables_of_a_movie_that_another_script_names():
    assert given('<script>var flashvars = {xml: "l.xml"}</script>') == {"/dir/": {"/dir/l.xml"}}
    assert given('<script>var list = {xml: "l.xml"}, kinds = [".swf", "swf"]</script>') == {}


def test_applet_whose_code_base_comes_last():
    page = """<object classid="clsid:8AD9C840" codebase="http://sun.test/jre.cab">
    <param name=code value=a.B><param name=archive value=c.jar><param name=codebase value=java>"""
    (embed,) = find(page).embeds
    assert embed.player.archives == (SITE + "/dir/java/c.jar",)
    assert [(each.text, each.anchor) for each in embed.references] == [
        ("a/B.class", RelativeTo.CLASS_PATH)
    ]
    assert saved(page) == page


def test_playlists():
    assert resolved(playlists.read(PLAYLIST, "text/xml").references) == {
        *("/about/", "/a&b.mp3", "/base/more.html"),
        *("/base/1.jpg", "/base/big/1.jpg", "/media/inner/1.jpg"),
    }
    for body in (b"&n=2&pic=/a.jpg&", b'{"src": "\\/a.jpg"}', b"# list\n/a.jpg\n"):
        assert resolved(playlists.read(body, "text/plain").references) == {"/a.jpg"}
    assert not playlists.read(b"<html><img src=/a.jpg>", "text/html").references


def test_damage_raises_nothing():
    chance = random.Random(15)
    samples = [(Binary.MOVIE, b.movie(*EVERYWHERE, packing=packing)) for packing in "FFFCZ"]
    samples += [(Binary.CLASS, CLASS), (Binary.ARCHIVE, b.jar({"A.class": CLASS}, "b.jar"))]
    problems = 0
    for _ in range(3000):
        kind, sample = chance.choice([*samples, (None, PLAYLIST)])
        body = bytearray(sample)
        for _ in range(chance.randint(1, 5)):
            at = chance.randrange(4, len(body))
            body[at : at + chance.choice((1, 1, 1, 4))] = chance.randbytes(chance.choice((1, 1, 2)))
        data = bytes(body)
        contents = look_inside(kind, data, FILE) if kind else playlists.read(data, "text/xml")
        resolved(contents.references)
        problems += bool(contents.problem)
    assert 300 < problems < 2900


@pytest.mark.parametrize(
    ("fault", "problem"), [("os.abort()", "crashed"), ("time.sleep(60)", "more than")]
)
def test_pdf_library_that_crashes_or_hangs(fault, problem, tmp_path, monkeypatch):
    (tmp_path / "pypdfium2.py").write_text(f"import os, time\n{fault}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(pdf, "MAX_SECONDS", 0.5 if "sleep" in fault else 60)
    assert problem in look_inside(Binary.PDF, b.pdf(), FILE).problem
