"""Options, URL lists and cookies.txt, as people write them."""

import pytest

from sitecopy.access.cookies import Cookies
from sitecopy.configure import configure
from sitecopy.errors import SitecopyError, worst


def test_an_argument_beats_the_site_which_beats_the_setting():
    settings = {
        "SITECOPY_WAIT": 1,
        "SITECOPY_TRIES": 7,
        "SITECOPY_SITES": {"A.test": {"wait": "2s", "level": 4}, "b.test": {"connections": 1}},
    }
    config = configure({"start": "a.test", "level": "9"}, settings, {"tries": 5, "timeout": 8})
    options = config.options
    assert (options.level, options.wait, options.tries, options.timeout) == (9, 2, 7, 8)
    assert config.for_host("b.test:81").connections == 1
    assert options.start == ("http://a.test/",)
    assert options.out.endswith("/mirror/a.test")


def test_a_nodes_frontier_is_only_for_jobs_that_name_a_crawl():
    settings = {"SITECOPY_FRONTIER": "redis://:secret@localhost"}
    assert not configure({"start": "a.test"}, settings).options.frontier
    assert configure({"start": "a.test", "crawl_id": "x"}, settings).options.frontier
    with pytest.raises(SitecopyError, match="go together"):
        configure({"start": "a.test", "frontier": "redis://localhost"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("separator", ["\t", " ", ",", ";", ", ", " ; "])
def test_a_url_list_reads_the_same_however_it_was_saved(tmp_path, encoding, separator):
    entries = {"http://h/": "é 1.html", "http://h/a?x=1,2": "b.html", "http://h/w_3,c_4/i.png": ""}
    entries |= {"http://h/item/42": "42.html", "http://h/0,15,00.html": "", "http://h/c.pdf": "c"}
    lines = ["# comment", "", *(f" {url}{separator}{name}" for url, name in entries.items())]
    (path := tmp_path / "list").write_bytes("\r\n".join(lines).encode(encoding))
    config = configure({"input_file": path})
    assert config.options.start == tuple(entries)
    assert config.local_names == {url: name for url, name in entries.items() if name}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("http://h/ ../up", "line 2: the local name"),
        ("My links", "line 2: 'My' is not"),
        ("http://[", "line 2: 'http://\\['"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, message):
    (path := tmp_path / "list").write_text(f"h.test/ok\n{line}\n")
    with pytest.raises(SitecopyError, match=message):
        configure({"input_file": path})


def test_cookies_go_only_where_they_belong(tmp_path):
    (path := tmp_path / "cookies.txt").write_text(
        "a.test\tFALSE\t/\tFALSE\t0\thost\t1\n"
        "#HttpOnly_.a.test\tTRUE\t/\tFALSE\t4102444800\twide\t2\n"
        "a.test FALSE /in TRUE 0 secure 3\n"
        "a.test\tFALSE\t/\tFALSE\t1\texpired\t4\n"
        "localhost:8000\tFALSE\t/\tFALSE\t\tlocal\t\n",
        "utf-16",
    )
    jar = Cookies()
    jar.load(path)
    jar.take("http://x.co.uk/", ["planted=5; Domain=co.uk", "foreign=6; Domain=a.test"])
    sent = {
        "http://a.test/in": {"host=1", "wide=2"},
        "https://a.test/in": {"host=1", "wide=2", "secure=3"},
        "http://www.a.test/": {"wide=2"},
        "http://localhost:1/": {"local="},
        "http://y.co.uk/": {""},
    }
    assert {url: set(jar.header_for(url).split("; ")) for url in sent} == sent
    path.write_text('[{"name": "json"}]')
    with pytest.raises(SitecopyError, match="line 1 of"):
        jar.load(path)


def test_the_lowest_exit_code_wins_but_1_ranks_last():
    assert [worst(codes) for codes in ([], [0, 8, 6], [1, 8], [1])] == [0, 6, 8, 1]
