"""The order, method and logins of `sitecopy wget`'s requests, beside the real wget's."""

import os

import pytest

from sitecopy.web.access import challenges
from tests.commands import SITECOPY, run, tree
from tests.origin import Answer, page, redirect


def both(site, tmp_path, *arguments, shown=(), env=None):
    """Checks that the two do the same, and gives the exit code and the requests."""
    results = []
    for name, command in (("theirs", ["wget"]), ("ours", [*SITECOPY, "wget"])):
        (folder := tmp_path / name).mkdir()
        done = run([*command, *arguments], cwd=folder, code=None, env=env)
        asked = [(one.method, one.target, *map(one.headers.get, shown)) for one in site.log]
        results.append((done.returncode, asked, tree(folder)))
        site.log.clear()
    assert results[1] == results[0]
    return results[0][:2]


def test_each_request_has_what_the_last_one_earned(serve, tmp_path):
    def guarded(asked):
        challenge = Answer(status=401, headers={"WWW-Authenticate": 'Basic realm="r"'})
        return "in" if asked.headers["Authorization"] else challenge

    site = serve(
        {
            "/0": Answer(status=504),
            "/1": Answer("1", headers={"Set-Cookie": "a=b"}),
            "/2": guarded,
            "/3": Answer("3", headers={"Set-Cookie": "a=c"}),
            "/4": Answer(status=204),
            "/5": "5",
        }
    )
    flags = ["--user=u", "--password=p", "--tries=2", "--waitretry=0"]
    urls = map(site.url, site.routes)
    code, asked = both(site, tmp_path, *flags, *urls, shown=("Cookie", "Authorization"))
    assert (code, asked[-1]) == (4, ("GET", "/5", "a=c", "Basic dTpw"))


def test_spider_asks_with_head(serve, tmp_path):
    site = serve(
        {
            "/": page("f.pdf", "a.html", "gone", "old.pdf"),
            "/f.pdf": b"%PDF-",
            "/a.html": page(),
            "/old.pdf": lambda asked: Answer(status=501) if asked.method == "HEAD" else b"%PDF-",
        }
    )
    code, asked = both(site, tmp_path, "--spider", "-r", "-nd", "-e", "robots=off", site.url())
    assert code == 8
    assert [target for method, target in asked if method == "GET"] == ["/", "/a.html", "/old.pdf"]


def test_a_failed_download_makes_its_output_file(serve, tmp_path):
    site = serve({"/": redirect("/gone")})
    assert both(site, tmp_path, "-O", "made", site.url())[0] == 8


@pytest.mark.parametrize(
    ("flag", "listed"), [("--user=u", "login u password p"), ("--password=p", "login u")]
)
def test_netrc_supplies_half_a_login(serve, tmp_path, flag, listed):
    site = serve({"/": "in"})
    (tmp_path / ".netrc").write_text(f"machine 127.0.0.1 {listed}\n")
    env = {name: value for name, value in os.environ.items() if name != "NETRC"}
    env["HOME"] = str(tmp_path)
    arguments = [flag, "--auth-no-challenge", site.url()]
    _, asked = both(site, tmp_path, *arguments, shown=["Authorization"], env=env)
    assert asked == [("GET", "/", "Basic dTpw")]


def test_digest_is_chosen_wherever_it_stands(serve, out):
    offers = ['Basic realm="r"', 'Negotiate, Digest realm="r", nonce="n", qop="auth"']

    def guarded(asked):
        if asked.headers.get("Authorization", "").startswith("Digest"):
            return "in"
        return Answer(status=401, headers=[("WWW-Authenticate", offer) for offer in offers])

    url = serve({"/f": guarded}).url("/f")
    run([*SITECOPY, "wget", "-P", out, "--user=u", "--password=p", url])
    assert tree(out) == {"f": b"in"}


def test_challenges_are_told_apart():
    header = 'BasIc realm="a, Digest b", charset = x,Digest realm="\\",", qop="auth,auth-int", NTLM'
    assert challenges.by_scheme([header, "digest realm=later"]) == {
        "basic": 'BasIc realm="a, Digest b", charset = x',
        "digest": 'Digest realm="\\",", qop="auth,auth-int"',
        "ntlm": "NTLM",
    }
