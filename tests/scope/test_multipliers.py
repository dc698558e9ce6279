"""Parameters that multiply URLs are named, with the option that drops them, and nothing is cut."""

import os
import pty
import subprocess
import threading
from contextlib import suppress

import pytest

from sitecopy.scope.multipliers import Multipliers
from tests.commands import ROOT, crawl, crawl_command
from tests.origin import page
from tests.scope.software import any_page

LISTS = [f"/list{n}" for n in range(7)]
SORTED = [f"{path}?sort={key}" for path in LISTS for key in ("name", "size", "date")]


def test_a_terminal_and_the_summary_name_them_and_the_advice_works(serve, out, tmp_path):
    advised = threading.Event()
    routes = {"/": page(*LISTS, *SORTED, "/last"), "/last": lambda _: advised.wait(60) and page()}
    site = serve(routes, fallback=any_page)
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    command = crawl_command(site.url(), out, strip_query="ref")
    with subprocess.Popen(command, cwd=ROOT, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
                if b"multiply URLs. To drop them: strip_query=ref,sort" in shown:
                    advised.set()
    os.close(ours)
    assert advised.is_set()
    assert b"Parameters that multiply URLs: sort (21 more)" in shown
    assert b" -a strip_query=ref,sort" in shown.partition(b"Finished")[2]
    assert set(SORTED) <= set(site.targets())

    site.log.clear()
    assert "multiply" not in crawl(site.url(), tmp_path / "again", strip_query="ref,sort").stdout
    assert set(site.targets()) == {"/", "/last", *LISTS}


@pytest.mark.parametrize(
    "targets",
    [
        [f"{path}?page={n}" for path in LISTS for n in range(9)],
        [f"/{script}?article={n}" for script in ("read", "print", "cite") for n in range(200)],
        [f"/item{n}?ref=home" for n in range(200)],
    ],
    ids=["paging", "names the page", "one value each"],
)
def test_a_parameter_that_chooses_content_is_not_named(targets):
    multipliers = Multipliers()
    for target in targets:
        multipliers.note(f"http://site.test{target}")
    assert multipliers.worst() == []
