"""A real Django admin: a login with a token, and a list that sorts, filters and has pages."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import crawl, gaps, rows

SHOP = Path(__file__).with_name("shop.py")
LOGIN = {"user": "clerk", "password": "s3cret & more"}
CUSTOMERS = {f"customer{number}" for number in range(12)}


@pytest.fixture
def admin(tmp_path):
    command = [sys.executable, SHOP, tmp_path / "shop.sqlite"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/admin/"
        finally:
            server.terminate()


def test_the_crawl_logs_in_keeps_every_record_and_ends(admin, out):
    # The clerk may not change passwords, and each record links to that form.
    crawl(admin, out, login_url=f"{admin}login/", robots=False, reject_regex="password", **LOGIN)
    pages = {
        url.removeprefix(admin): (out / row["path"]).read_text()
        for url, row in rows(out).items()
        if row["path"] and url.startswith(admin)
    }

    def customers(*pattern):
        texts = (text for url, text in pages.items() if re.fullmatch("|".join(pattern), url))
        return set(re.findall(r"customer\d+", "".join(texts)))

    assert customers(r"auth/user/\d+/change/.*") == CUSTOMERS
    assert customers(r"auth/user/\d+/history/.*") == CUSTOMERS
    assert customers("auth/user/", r"auth/user/\?p=2") == CUSTOMERS
    assert len(customers(r"auth/user/\?is_active__exact=0")) == 4
    assert customers(r"auth/user/\?o=2\.0")
    assert gaps(out).keys() == {"held-back", "scripts-not-run"}
