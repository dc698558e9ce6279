"""Builds the parts of one run, and hands each its collaborators."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from sitecopy.config import access
from sitecopy.config.configure import Config
from sitecopy.config.modes import coverage_of, layout_of
from sitecopy.crawl import opening, profiling, remembering, source
from sitecopy.crawl.budget import Budget
from sitecopy.crawl.checks import AnswerChecks
from sitecopy.crawl.classify import Classifier
from sitecopy.crawl.closing import Closer
from sitecopy.crawl.concealment import Concealment
from sitecopy.crawl.control import Control
from sitecopy.crawl.draft import Drafter
from sitecopy.crawl.files import FileWriter
from sitecopy.crawl.follow import Follower
from sitecopy.crawl.guarding import PageGuard
from sitecopy.crawl.holdings import AliasTargets
from sitecopy.crawl.moving import Moving
from sitecopy.crawl.observing import LoopObserver
from sitecopy.crawl.offering import Offering
from sitecopy.crawl.parser import BodyParser
from sitecopy.crawl.plugins import PluginLinks
from sitecopy.crawl.room import Room
from sitecopy.crawl.starts import Starts
from sitecopy.crawl.tally import Tally
from sitecopy.crawl.transforms import TransformLinks
from sitecopy.crawl.tripwire import Tripwire
from sitecopy.crawl.usage import CredentialUsage
from sitecopy.crawl.worker import Helper
from sitecopy.crawl.yields import steering_for
from sitecopy.frontier.steered import SteeredFrontier
from sitecopy.scope.actions import Actions
from sitecopy.scope.canonical import Canonical
from sitecopy.scope.chain import Scope
from sitecopy.scope.exclusions import Exclusions
from sitecopy.scope.profiles.in_force import Profiles
from sitecopy.scope.resolver import AddressGuard
from sitecopy.scope.robots import Robots
from sitecopy.scope.roots import Roots
from sitecopy.scope.traps import Traps
from sitecopy.store.spool import Partials
from sitecopy.web.access.overrides import overrides_of


class Crawl:
    """Building one checks every option and takes the folder's lock. It sends no request.

    It has no behaviour of its own. Only `from_crawler` methods read it, to pick out parts.
    """

    def __init__(self, config: Config, is_busy: Callable[[], bool] = lambda: False) -> None:
        # First whatever bad input can make fail, so that it leaves no folder behind.
        config = profiling.with_checked_profile(config)
        options = config.options
        self.access = who = access.read(config)
        remembering.require_login(config, who.credentials)
        roots = Roots(
            (), ignore_case=options.ignore_case, sees_sessions=coverage_of(options).infers_scope
        )
        self.profiles = Profiles(
            options, may_leave_directory="no_parent" not in config.given, sees_pages=True
        )
        self.scope = Scope(
            options,
            roots,
            actions=lambda: self.actions if who.credentials.in_use else None,
            profiles=self.profiles,
        )
        Canonical(options)
        self.exclusions = Exclusions(options.exclude_patterns)
        opening.check_options(options)
        source.check(options)

        with ExitStack() as stack:
            self.config, store = opening.open_store(config, stack)
            self.control = control = Control(store)
            with control.guard():
                renames = layout_of(options).has_own_files
                self.concealment = concealment = Concealment(store.secrets, who, renames=renames)
                self.config = concealment.with_named_starts(self.config)
                self.config = profiling.with_profile_of_copy(self.config, store)
                self.config = source.with_source_of_copy(self.config, store)
                if self.config.options.web_archive:
                    roots.ignore_www()
                self.opening = run = opening.begin_run(self.config, store)
                profiler = profiling.Profiler(
                    run.folder.site,
                    self.profiles,
                    roots,
                    run.frontier.memo,
                    reads_file=config.recalled.is_own or "profile" in config.given,
                )
            if control.error:
                raise control.error
            self.resources = stack.pop_all()
        control.on_commit.append(run.frontier.committed)
        self.helper = Helper()
        self.resources.callback(self.helper.close)

        self.site = site = run.folder.site
        memo = run.frontier.memo
        concealment.memo = memo
        self.actions: Actions = Actions(options, roots, memo, store.secrets)
        self.tripwire = Tripwire(site, self.actions, memo)
        self.tally = Tally()
        self.budget = Budget(options, self.tally, run.allowance)
        self.room = Room(options.min_free_space, control, store)
        self.partials = Partials(store.path / "partial")
        self.robots = Robots(options.robots_agent)
        self.traps = Traps(
            memo,
            AliasTargets(site).has,
            options.past_traps,
            lambda url: bool(site.held_before(url)),
        )
        self.steering = steering_for(site, run.frontier, run.fleet, self.traps)
        if options.traps:
            frontier = SteeredFrontier(run.frontier, self.steering.marked, self.steering.done)
            self.opening = run = replace(run, frontier=frontier)
        self.guard = AddressGuard(
            memo,
            who.proxies.hosts,
            allow_private=options.allow_private,
            ip_version=options.ip_version,
            is_name_hidden=who.proxies.hides_name_of,
            overrides=overrides_of(options.resolve),
        )
        self.starts = Starts(site, roots, who.credentials, self.guard, concealment, self.config)
        with control.guard():
            self.starts.remember()
            store.commit()
        self.follower = Follower(
            run.recorder,
            run.folder.order.expect,
            run.frontier,
            roots,
            self.robots,
            self.profiles,
            concealment,
        )
        self.page_guard = PageGuard(
            who.credentials, concealment, self.actions, self.follower.queued_as
        )
        self.classifier = Classifier(
            run.recorder, BodyParser(self.helper), memo, is_busy, profiler.reads_list
        )
        self.usage = CredentialUsage(options, who, memo)
        checks = AnswerChecks(
            site.run.options, who.credentials, replaces_files=not run.folder.keeps_downloads
        )
        plugins, moving = PluginLinks(site, memo), Moving(site)
        self.drafter = Drafter(
            run.recorder,
            self.follower,
            concealment,
            checks,
            moving,
            LoopObserver(store.bodies, self.steering, self.traps),
            Offering(site, self.follower, self.page_guard, profiler, moving),
            plugins,
            TransformLinks(site, memo, self.follower.queued_as),
        )
        self.files = FileWriter(run.folder, self.helper, control, self.room.allows_last_files)
        self.closer = Closer(
            run.folder,
            run.recorder,
            run.frontier,
            self.files,
            control,
            self.budget,
            self.partials,
            who,
            self.usage,
        )
