"""The gaps of one kind, and the steps that would close them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sitecopy.config.memory import as_typed
from sitecopy.errors import Exit, worst
from sitecopy.report.gaps.remedies import Commands, combined, read_remedy
from sitecopy.report.gaps.wording import WORDING
from sitecopy.site.transition import ACCEPT
from sitecopy.store.gaps import Gap, GapKind
from sitecopy.util.text import plural, readable, shortened

EXAMPLES = 3
SUCH_AS = ", such as "

_LINKS_TO_ACTIONS = (GapKind.ACTED, GapKind.HELD_BACK)
_ONE_BY_ONE = (*_LINKS_TO_ACTIONS, GapKind.BLOCKED_REQUEST)
"""Each of their remedies lifts a guard, so no line lifts them all."""
_OF_CONTROLS = (GapKind.BLOCKED_REQUEST, GapKind.PARTLY_RENDERED)
_MOST_STEPS = 10


class Step(NamedTuple):
    """One thing to do."""

    purpose: str
    command: str

    def lines(self) -> tuple[str, str]:
        """The command has a line to itself, so that it can be copied whole."""
        return f"    {self.purpose}:", f"      {self.command}"


@dataclass(slots=True)
class Cause:
    """The gaps of one kind."""

    kind: GapKind
    commands: Commands
    count: int = 0
    examples: list[Gap] = field(default_factory=list)
    remedies: Counter[str] = field(default_factory=Counter)
    first_urls: dict[str, str] = field(default_factory=dict)
    """By remedy, where each lifts a guard and so must show what it would open."""
    code: Exit = Exit.OK
    first_doubted: str = ""
    by_hand: str = ""
    """The line for the first gap that only a person can close."""

    def add(self, gap: Gap) -> None:
        self.count += 1
        self.code = worst((self.code, gap.code))
        if gap.remedy:
            self.remedies[gap.remedy] += 1
            if self.kind in _LINKS_TO_ACTIONS:
                self.first_urls.setdefault(gap.remedy, gap.url)
        if gap.remedy == ACCEPT:
            self.first_doubted = self.first_doubted or gap.url
        self.by_hand = self.by_hand or _line_by_hand(gap, self.commands)
        shown = [example.evidence for example in self.examples]
        if len(shown) < EXAMPLES:
            self.examples.append(gap)
        elif gap.evidence not in shown and len(set(shown)) < EXAMPLES:
            # Examples that differ say more than three of a sort.
            self.examples[max(range(EXAMPLES), key=lambda i: (shown.count(shown[i]), i))] = gap

    @property
    def subject(self) -> str:
        """Such as "3 URLs". Empty for a gap of the whole run."""
        noun = WORDING[self.kind].noun
        return noun and plural(self.count, noun)

    @property
    def what(self) -> str:
        return WORDING[self.kind].what

    @property
    def statement(self) -> str:
        return f"{self.subject} {self.what}".strip()

    @property
    def advice(self) -> str:
        return self.examples[0].advice or WORDING[self.kind].advice

    @property
    def remedy(self) -> str:
        """The options that close these gaps, or the commonest of those to choose from."""
        return ", ".join(remedy for remedy, _ in self._choices()[:EXAMPLES])

    def steps(self) -> Iterator[Step]:
        """Together they cover each gap that a command can close, up to a bound on their number."""
        wording, commands = WORDING[self.kind], self.commands
        has_others = self.remedies.total() < self.count or self.kind is GapKind.LOGIN_WALL
        if wording.purpose and (has_others or self.first_doubted) and not commands.is_import:
            yield Step(wording.purpose, commands.again(read_remedy(wording.options) or {}))
        for remedy, count in self._choices()[:_MOST_STEPS]:
            if remedy == ACCEPT:
                yield from self._accepting(count)
            elif read_remedy(remedy) or not self.by_hand:
                which = "" if count == self.count else f" {count:,} of them"
                if url := self.first_urls.get(remedy):
                    which += f"{SUCH_AS}{readable(shortened(url))}"
                yield Step(f"To include{which}", command_for(remedy, commands))
        if self.by_hand:
            yield Step(f"To fetch {'it' if self.count == 1 else 'one'} by hand", self.by_hand)

    def lines(self) -> Iterator[str]:
        statement = self.statement[0].upper() + self.statement[1:]
        yield f"  {statement}. {self.advice.replace('`', '')}".rstrip()
        for gap in self.examples:
            yield readable(f"    {shortened(gap.url)}: {with_referrer(gap)}")
        if self.count > len(self.examples):
            yield f"    All of them: {self.commands.other('list', '--gap', self.kind)}"
        for step in self.steps():
            yield from step.lines()

    def _accepting(self, count: int) -> Iterator[Step]:
        commands, url = self.commands, self.first_doubted
        yield Step("To see what came", commands.other("diff", "--url", url))
        if count > 1 or commands.is_import:
            yield Step("If all the changes are real", commands.accepting())
        if not commands.is_import:
            some = "To accept one URL, or a pattern with *"
            yield Step(some if count > 1 else "If the change is real", commands.accepting(url))

    def _choices(self) -> list[tuple[str, int]]:
        """The remedies, each with the number of gaps that it closes."""
        found = self.remedies.most_common()
        typed = {remedy: changes for remedy, _ in found if (changes := read_remedy(remedy))}
        if self.kind in _ONE_BY_ONE or len(typed) < 2:
            return found
        together = as_typed(combined(typed.values(), self.commands.options))
        others = [(remedy, count) for remedy, count in found if remedy not in typed]
        return [(together, sum(map(self.remedies.__getitem__, typed))), *others]


def command_for(remedy: str, commands: Commands) -> str:
    """A remedy that is in words stays as it is."""
    changes = read_remedy(remedy)
    return commands.again(combined([changes], commands.options)) if changes else remedy


def own_command(gap: Gap, commands: Commands) -> str:
    """The line for one gap, where that is not the line for all of its kind."""
    if gap.remedy == ACCEPT:
        return commands.accepting(gap.url)
    if line := _line_by_hand(gap, commands):
        return line
    return command_for(gap.remedy, commands) if gap.kind in _ONE_BY_ONE else ""


def _line_by_hand(gap: Gap, commands: Commands) -> str:
    if gap.kind in (GapKind.BOT_CHECK, GapKind.NOT_OPENED):
        return commands.by_hand(gap.url)
    if gap.kind not in _OF_CONTROLS or not gap.remedy or read_remedy(gap.remedy):
        return ""
    # The page, and never the request: that may change something.
    return commands.by_hand(gap.referrer if gap.kind is GapKind.BLOCKED_REQUEST else gap.url)


def with_referrer(gap: Gap) -> str:
    """The evidence, and the page that links to the URL if the evidence does not name that."""
    referrer = shortened(gap.referrer)
    return (
        gap.evidence
        if not referrer or gap.evidence.endswith((referrer, f"{referrer})"))
        else f"{gap.evidence} (linked from {referrer})"
    )
