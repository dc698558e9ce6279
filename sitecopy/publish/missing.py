"""The notice for what was not archived: how a link leads there, and the reasons that it gives."""

from __future__ import annotations

from enum import StrEnum
from urllib.parse import quote

from sitecopy.publish.addresses import Address, NewAddresses
from sitecopy.publish.names import OWN
from sitecopy.scope.profiles.in_force import Profiles

MISSING = f"{OWN}missing/"


class Absence(StrEnum):
    """Why the published site lacks a page, where no profile says. notice.js knows the last two."""

    ACTION = "action"
    ABSENT = "absent"
    EXCLUDED = "excluded"
    UNSAVED = "unsaved"


_REASONS = {
    Absence.ACTION: "The link did something on the old server, which an archive cannot do.",
    Absence.ABSENT: "The site no longer had it, or it was kept out of the archive.",
    Absence.EXCLUDED: "It was left out when the archive was made.",
    Absence.UNSAVED: "It was not saved when the archive was made.",
}


class MissingPages:
    """A link names its reason, so that no table has to list every page's edit and history links."""

    def __init__(self, addresses: NewAddresses, profiles: Profiles) -> None:
        self._addresses = addresses
        self.reasons: dict[str, str] = {why.value: text for why, text in _REASONS.items()}
        """By the name that a link gives."""
        self._of_profiles: dict[str, str] = {}
        for each in profiles:
            for rule in each.profile.clutter:
                self._of_profiles[each.reason_for(rule)] = why = f"{each.profile.title} {rule.name}"
                self.reasons[why] = (
                    f"The archive leaves out {each.profile.title}\u2019s own pages of this kind: "
                    f"{rule.name}."
                )

    def reason_of_clutter(self, detail: str) -> str:
        """`detail` is that of the visit which refused the URL."""
        return self._of_profiles.get(detail, Absence.ACTION)

    def href(self, address: Address, why: str) -> str:
        page = quote(str(address), safe="/:?=")
        return f"{self._addresses.base_path}{MISSING}?why={quote(why, safe='')}&page={page}"
