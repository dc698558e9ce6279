"""What the user may say of a book, beside the options about the copy."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class BookChoices:
    """Whatever is not given is found from the site."""

    language: str = ""
    icon: Path | None = None
    main_page: str = ""
    """A URL of the copy."""

    def __bool__(self) -> bool:
        return bool(self.language or self.icon or self.main_page)
