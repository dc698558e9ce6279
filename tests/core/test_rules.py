import pytest

from sitecopy.config.options import Options
from sitecopy.scope import addresses
from sitecopy.scope.chain import Scope
from sitecopy.web.documents import Link, Role

START = "http://ex.test/a/"
OPEN = {"no_parent": False, "span_hosts": True}


@pytest.mark.parametrize(
    ("options", "url", "rule"),
    [
        ({}, "http://ex.test/a/b/c", None),
        ({}, "https://ex.test/ab/", "no_parent"),
        ({}, "http://ex.test/A/", "no_parent"),
        ({"ignore_case": True}, "http://ex.test/A/", None),
        ({}, "http://ex.test:81/", None),
        ({}, "http://www.ex.test/a/", "span_hosts"),
        ({"https_only": True}, START, "https_only"),
        ({}, "ftp://ex.test/", "follow_ftp"),
        ({"relative": True}, START, "relative"),
        (OPEN | {"domains": ("EX.test",)}, "http://www.ex.test/", None),
        (OPEN | {"domains": ("ex.test",)}, "http://badex.test/", "domains"),
        (OPEN | {"domains": (".ex.test",)}, "http://ex.test/", "domains"),
        (
            OPEN | {"exclude_domains": ("bücher.test",)},
            "http://xn--bcher-kva.test./",
            "exclude_domains",
        ),
        (OPEN | {"include_directories": ("/a",)}, "http://ex.test/ab/x", "include_directories"),
        (OPEN | {"exclude_directories": ("/a*",)}, "http://ex.test/ab/x", "exclude_directories"),
        (OPEN | {"exclude_directories": ("/a*",)}, "http://ex.test/a/b/x", None),
        ({"reject_regex": r"\d"}, START + "x?1", "reject_regex"),
        ({"reject_regex": r"\d", "regex_type": "posix"}, START + "x?1", None),
        ({"accept_regex": "[[:upper:]]$", "regex_type": "posix"}, START + "x", "accept_regex"),
        ({"level": 1}, START + "x", "level"),
        ({"accept": ("pdf",)}, START + "xpdf?v=1", None),
        ({"accept": ("pdf",)}, START + "x.shtml", None),
        ({"accept": ("pdf",)}, START + "x.php", "accept"),
        ({"reject": ("A*",), "ignore_case": True}, START + "a%20b.zip", "reject"),
        ({"follow_tags": ("img",)}, START, "follow_tags"),
        ({"ignore_tags": ("A",)}, START, "ignore_tags"),
        # The first refusal in wget's order is the one that counts.
        ({"domains": ("x",), "level": 1, "https_only": True}, START, "https_only"),
        ({"reject_regex": "x", "level": 1, "reject": ("x",)}, START + "x", "reject_regex"),
    ],
)
def test_the_chain(options, url, rule):
    refusal = Scope(Options(start=(START,), **options)).judge(Link(url, Role.PAGE, "a"), 2, START)
    assert (refusal and refusal.rule) == rule
    assert not refusal or refusal.remedy


@pytest.mark.parametrize(
    ("host", "reach"),
    [
        ("93.184.216.34", "PUBLIC"),
        ("10.0.0.1", "PRIVATE"),
        ("0.0.0.0", "PRIVATE"),
        ("100.64.0.1", "PRIVATE"),
        ("[::1]", "PRIVATE"),
        ("[::ffff:7f00:1]", "PRIVATE"),
        ("[64:ff9b::a00:1]", "PRIVATE"),
        ("app.localhost", "PRIVATE"),
        ("169.254.1.1", "LINK_LOCAL"),
        ("[fe80::1]", "LINK_LOCAL"),
    ],
)
def test_the_reach_of_an_address(host, reach):
    assert addresses.reach_of(host).name == reach
