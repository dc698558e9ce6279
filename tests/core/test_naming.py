import re
import unicodedata
from urllib.parse import quote, unquote, urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitecopy.config.options import Options
from sitecopy.folder.holdings import reference
from sitecopy.folder.namer import Namer
from sitecopy.folder.naming import Naming
from sitecopy.store.catalog import Store
from sitecopy.web import urls

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
AWKWARD = [
    "..",
    ".",
    "CON",
    "nul.txt",
    "a.",
    "a ",
    "A",
    "a",
    "é",
    "e\u0301",
    ".sitecopy",
    "ß",
    "SS",
    "",
]
segments = st.one_of(
    st.sampled_from(AWKWARD), st.text(max_size=8), st.text(min_size=150, max_size=200)
)
targets = st.builds(
    lambda parts, query: "/".join(quote(p, "", errors="replace") for p in parts) + query,
    st.lists(segments, min_size=1, max_size=5),
    st.sampled_from(["", "?", "?a=/../*", "?%ff%00"]),
)
types = st.sampled_from(["text/html", "image/png", "text/plain", "application/octet-stream"])


@seeded
@given(targets, types, segments)
def test_a_portable_name_is_valid_everywhere(target, media_type, proposed):
    wish = Naming(Options()).wish(urls.resolve("http://h/" + target), media_type, proposed)
    assert len("/".join(wish)) <= 240
    for name in wish:
        assert 0 < len(name.encode()) <= 200
        assert not re.search(r'[\0-\x1f/\\:*?"<>|]|[. ]$', name)
        assert not re.match(r"(?i)(con|nul|aux|prn|com\d|lpt\d)(\.|$)", name)
    if media_type in ("text/html", "image/png"):
        assert wish[-1].lower().endswith((".html", ".htm", ".png"))


@settings(seeded, max_examples=40)
@given(st.lists(st.tuples(targets, types), max_size=25))
def test_no_two_names_are_one_file_and_links_lead_to_them(tmp_path_factory, wishes):
    naming = Naming(Options(no_host_directories=True))
    with Store.create(tmp_path_factory.mktemp("names")) as store:
        namer = Namer(store, naming, 1)
        paths = [
            namer.claim(naming.wish(urls.resolve("http://h/" + target), kind), number, "")
            for number, (target, kind) in enumerate(wishes, 1)
        ]
    folders = {path[: slash.start()] for path in paths for slash in re.finditer("/", path)}
    folded = [unicodedata.normalize("NFD", path).casefold() for path in [*paths, *folders]]
    assert len({".sitecopy", *folded}) == len(folded) + 1
    for source, target in zip(paths, paths[1:] + paths[:1], strict=True):
        link = reference(source[: source.rfind("/") + 1], target)
        assert unquote(urljoin("file:///out/" + quote(source), link)) == "file:///out/" + target


@pytest.mark.parametrize(
    ("modes", "expected"),
    [
        (("unix",), ["h:81", "Dír", "a b?q=%2F*"]),
        (("windows",), ["h+81", "Dír", "a b@q=%2F%2A"]),
        (("unix", "ascii", "lowercase"), ["h:81", "d%C3%ADr", "a b?q=%2F*"]),
    ],
)
def test_wgets_names(modes, expected):
    options = Options(layout="wget", restrict_file_names=modes, adjust_extension=False)
    assert Naming(options).wish("http://h:81/D%C3%ADr/a%20b?q=/*", "text/html") == expected
