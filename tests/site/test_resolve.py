"""The walk along redirects, on random graphs with chains, loops and loose ends."""

import random

import pytest

from sitecopy.site.transition import Redirect
from tests.site.recording import SITE, recording


@pytest.mark.parametrize("seed", range(10))
def test_a_link_leads_to_the_last_body_on_its_way(out, seed):
    chance, names = random.Random(seed), [f"{n}.txt" for n in range(30)]
    bodies = set(chance.sample(names, 10))
    onward = {name: chance.choice(names) for name in chance.sample(names, 22)}
    with recording(out) as run:
        for name in bodies:
            run.answer(name, name)
        for name, target in onward.items():
            run.answer(name, Redirect(SITE + target))
        for name in names:
            way = [name]
            while way[-1] in onward and onward[way[-1]] not in way:
                way.append(onward[way[-1]])
            last = next((each for each in reversed(way) if each in bodies), None)
            assert run.site.end_of(SITE + name) == (None if way[-1] in onward else SITE + way[-1])
            assert run.site.read(SITE + name) == (last and last.encode())
            assert run.site.path_for(SITE + name) == (last and f"site.test/{last}")


def test_a_chain_may_be_of_any_length(out):
    with recording(out) as run:
        run.answer("200.txt", "the end")
        for number in range(200):
            run.answer(f"{number}.txt", Redirect(f"{SITE}{number + 1}.txt"))
        assert run.site.read(SITE + "0.txt") == b"the end"
