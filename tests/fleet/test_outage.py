"""Workers wait out an outage behind the shared gate."""

from tests.commands import tree
from tests.fleet.workers import branching
from tests.origin import Answer


def test_an_outage_costs_a_fleet_no_page(serve, fleet):
    pages, given, probes = branching(40, 0), set(), []

    def answer(asked):
        if len(given) >= 10 and len(probes) < 4:
            probes.extend({asked.target} & given)
            return Answer(status=502)
        given.add(asked.target)
        return pages[asked.target](asked)

    origin = serve(dict.fromkeys(pages, answer))
    fleet.run(origin, waitretry=0.02)
    fleet.merge()
    assert len(probes) >= 4
    assert len(tree(fleet.folder / "merged")) == 41
