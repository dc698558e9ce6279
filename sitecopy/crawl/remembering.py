"""Notes a run's options in the copy, for the next run to take up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sitecopy.config import memory as memories
from sitecopy.config.configure import Config
from sitecopy.crawl.concealment import Concealment
from sitecopy.site.snapshot import Site
from sitecopy.store import memory, runs
from sitecopy.web.access.credentials import Credentials


def require_login(config: Config, credentials: Credentials) -> None:
    """A spider of the user's may log in by itself, later."""
    source = config.recalled.secrets.get(memories.ANY_LOGIN)
    has_login = credentials.in_use or any(map(credentials.has_netrc_login, config.options.start))
    if source and not (has_login or config.memory.spider):
        raise memories.lacking(config.options.out, {memories.ANY_LOGIN: source})


def remember(
    site: Site, config: Config, credentials: Credentials, concealment: Concealment
) -> None:
    """Again whenever a start URL has turned out to be a login link."""
    store = site.store
    if credentials.in_use:  # now, since a run that is killed has its pages too
        runs.note_credentials(store, site.run.id)
    if not config.options.remembers:
        return
    noted = config.memory
    arguments, settings = (
        {
            name: tuple(map(store.secrets.hide, value)) if name == "start" else value
            for name, value in each.items()
        }
        for each in (noted.arguments, noted.settings)
    )
    link = {memories.LOGIN_LINK: "a start URL"} if concealment.has_login_link else {}
    secrets = {**noted.secrets, **link}
    memory.save(store.path, replace(noted, arguments=arguments, settings=settings, secrets=secrets))


def lines(config: Config) -> Iterator[str]:
    """What a run says of the options that it was not given."""
    if config.kept:
        kept = memories.as_typed(config.kept)
        yield f"Keeping this copy's options: {kept} (to drop one: unset=NAME)"
    if names := ", ".join(config.recalled.withheld):
        yield f"Not taken from a copy that another user, machine or release made: {names}"
