"""Random sites lose nothing under random damage, and honest edits raise no alarm.

`python -m tests.updating.test_random_sites FIRST LAST` gives the rates over a range of seeds.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from sitecopy.site.transition import Redirect
from tests.commands import crawl, headline, site_files, sitecopy
from tests.origin import Answer, redirect
from tests.site.recording import SITE, update
from tests.updating.random_sites import DAMAGES, EDITS, NOT_FOUND, RandomSite

LIKE_A_CORRECTION = "lost one photograph to a picture of much its size"
"""Nothing in the answers tells this from an honest edit."""


def trial(seed, run, out):
    """Copies a site, changes it and updates the copy. Gives what was done, and what went wrong.

    `run` takes the answers by name, and gives the names that have a gap.
    """
    site = RandomSite(seed)
    assert not run(site.answers())
    before, rng = site.pieces(), site.random
    done = rng.sample(EDITS, rng.randint(1, 3) if seed % 2 else rng.randint(0, 1))
    done += rng.sample(DAMAGES, 0 if seed % 2 else rng.randint(1, 2))
    for step in done:
        getattr(site, step)()
    gaps, now = run(site.answers()), site.pieces()
    folder = b"".join(site_files(out).values())
    faults = ["false alarm"] * bool(gaps and not site.broken)
    for name in before.keys() & site.broken.keys():
        if all(piece in folder for piece in before[name]):
            continue
        is_lone = name in site.photos and list(site.broken.values()).count(site.broken[name]) == 1
        if is_lone and 3 * len(site.broken[name]) > len(site.photos[name]):
            faults.append(LIKE_A_CORRECTION)
        else:
            faults.append("lost, with another gap" if gaps else "lost, and complete")
    for name in now.keys() - site.broken.keys() - set(gaps):
        faults += ["not updated"] * (not all(piece in folder for piece in now[name]))
    return done, set(faults)


@pytest.mark.parametrize("seed", range(60))
def test_the_recorder(out, seed):
    done, faults = trial(seed, lambda answers: update(out, answers), out)
    assert faults <= {LIKE_A_CORRECTION}, done


@pytest.mark.parametrize("seed", range(100, 106))
def test_the_real_command(serve, out, seed):
    origin = serve(etags=True)

    def route(name, answer):
        if isinstance(answer, Redirect):
            return redirect(origin.url("/" + answer.target.removeprefix(SITE)), 301)
        kind = "image/jpeg" if name.endswith(".jpg") else "text/html; charset=utf-8"
        return None if answer is NOT_FOUND else Answer(answer, kind)

    def run(answers):
        origin.routes = {f"/{name}": route(name, answer) for name, answer in answers.items()}
        crawl(origin.url(), out, code=None)
        listed = sitecopy("list", out, "--gap", "all", "--csv").stdout.splitlines()[1:]
        assert (headline(out) == "Complete") == (not listed)
        return [row.split(",")[1].removeprefix(origin.url()) for row in listed]

    done, faults = trial(seed, run, out)
    assert faults <= {LIKE_A_CORRECTION}, done


def rates(seeds):
    counts = Counter()
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "copy")
            done, faults = trial(seed, lambda answers, out=out: update(out, answers), out)
        counts.update(["honest sites" if seed % 2 else "damaged sites", *faults])
        if faults:
            print(seed, *done, "->", *faults)
    return dict(counts)


if __name__ == "__main__":
    print(rates(range(int(sys.argv[1]), int(sys.argv[2]) + 1)))
