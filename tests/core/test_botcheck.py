"""A bot check is known by its code and by its lack of content, not by its title alone."""

import pytest

from sitecopy.web.botcheck import is_challenge
from sitecopy.web.headers import RawHeaders

ARTICLE = "<p>It was a challenge to get past the captcha.</p>" * 100
MENU = "".join(f'<a href="/{n}">section</a>' for n in range(8))
RECAPTCHA = '<script src="https://www.google.com/recaptcha/api.js"></script><div class=g-recaptcha>'

CHALLENGES = {
    "cloudflare": "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>",
    "translated": "<title>Un instant…</title><script>window._cf_chl_opt={}</script>",
    "block": '<title>Attention Required! | Cloudflare</title><div id="cf-error-details">',
    "anubis": "<title>Making sure you&#39;re not a bot!</title>"
    "<script id=anubis_challenge></script>",
    "ddos-guard": '<title>DDoS-Guard</title><script src="//check.ddos-guard.net/c.js"></script>',
    "aws": "<title></title><script>window.gokuProps = {}</script>",
    "imperva": '<iframe src="/_Incapsula_Resource?CWUDNSAI=9">Request unsuccessful.</iframe>',
    "generic": f"<title>Are you a robot?</title><form>{RECAPTCHA}<input type=submit></form>",
}
PAGES = {
    "longer-title": f"<title>Security checklist</title>{RECAPTCHA}",
    "article": f"<title>Just a moment...</title>{ARTICLE}{RECAPTCHA}",
    "short-post": "<title>Access denied</title><p>The captcha was a challenge.",
    "quoted-code": "<title>Just a moment</title><pre>&lt;script&gt;_cf_chl_opt = {}</pre>",
    "form": f"<title>Security check</title><form><input name=email>{RECAPTCHA}</form>",
    "menu": f"<title>One moment | Poems</title>{MENU}{RECAPTCHA}",
    "behind-cloudflare": "<title>One moment</title><p>A poem."
    '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>',
    "behind-imperva": '<title>Home</title><script src="/_Incapsula_Resource?SWJIYLWA=1"></script>',
}


@pytest.mark.parametrize("name", CHALLENGES)
def test_challenges_are_recognised(name):
    assert is_challenge(RawHeaders(), CHALLENGES[name].encode())


@pytest.mark.parametrize("name", PAGES)
def test_pages_that_resemble_one_are_not(name):
    assert not is_challenge(RawHeaders(), PAGES[name].encode())
