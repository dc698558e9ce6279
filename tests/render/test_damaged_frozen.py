"""A frozen page's DOM is a stored body too."""

import sqlite3
from contextlib import closing

from tests.commands import crawl, sitecopy
from tests.render.cases import FROZEN
from tests.render.reader import routes


def test_a_damaged_dom_is_found_and_rendered_again(serve, out):
    url = serve(routes("frozen", FROZEN), etags=True).url("/frozen/")
    crawl(url, out, render="always")
    with closing(sqlite3.connect(out / ".sitecopy/catalog.sqlite")) as db, db:
        db.execute("UPDATE bodies SET data = x'00' WHERE sha256 IN (SELECT body FROM renderings)")
    assert "damaged-original" in sitecopy("verify", out, code=1).stdout
    assert "crawl again" in sitecopy("rebuild", out, code=3).stderr
    crawl(url, out, render="always")
    sitecopy("rebuild", out)
    sitecopy("verify", out)
