"""What a form may become, tested by calling it."""

import random
import shlex
import subprocess
from datetime import datetime

import pytest

from sitecopy.cli import copy
from sitecopy.cli.parser import Parser
from sitecopy.config.options import PATHS, SPECS
from sitecopy.errors import SitecopyError
from sitecopy.report.gaps.causes import Step
from sitecopy.ui import side_by_side
from sitecopy.ui.buttons import button_for
from sitecopy.ui.drafts import web_address
from sitecopy.ui.fields import option_groups, options_in
from sitecopy.ui.home import Home, name_for
from sitecopy.ui.invocation import OFFERED, UPLOADED, Invocation
from sitecopy.ui.schedule import Schedule
from sitecopy.ui.tasks import Task
from tests.commands import wait_until


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


def parsed(invocation):
    parser = Parser()
    copy.add_arguments(parser)
    return parser.parse(list(invocation.words[1:]))


def test_no_value_becomes_a_flag():
    pieces = ["-", "--", "--on-finish", "=", " ", "true", "-O", "x", "'", "$(id)", "@file", "é"]
    chance = random.Random(26)
    for _ in range(60):
        typed = {name: "".join(chance.choices(pieces, k=3)) for name in ("title", "reject_regex")}
        found = parsed(Invocation.of("copy").with_options({"robots": "false"} | typed))
        assert (found.values, found.urls, found.feed) == ({"robots": False} | typed, [], None)


def test_a_secret_is_in_no_argument():
    given = {"start": "http://ann:pw-1@a.test/", "password": "pw-2", "header": "A: pw-3\nB: pw-4"}
    invocation = Invocation.of("copy").with_options(given)
    assert "pw-" not in invocation.shown
    assert parsed(invocation).ask == ["start", "password", "header", "header"]
    assert invocation.secrets == (given["start"], "pw-2", "A: pw-3", "B: pw-4")


@pytest.mark.parametrize("name", sorted({*PATHS, "on_finish", "output_root", "pinnedpubkey"}))
def test_a_form_names_no_program_and_no_path(name, tmp_path):
    with pytest.raises(SitecopyError, match="only on the command line"):
        options_in({name: "/bin/sh"}, tmp_path)
    flag = "--" + name.replace("_", "-")
    assert not button_for(Step("To go on", f"sitecopy update /a {flag} /bin/sh")).command


def test_a_profile_is_one_of_ours():
    with pytest.raises(SitecopyError, match="only on the command line"):
        Invocation.of("copy").with_options({"profile": "/etc/profile.toml"})


def test_every_option_that_is_offered_has_a_field():
    fields = {field.name for group in option_groups().values() for field in group}
    assert fields == set(OFFERED) - {"start", "unset"}
    assert len(fields) > 0.75 * len(SPECS)
    assert fields >= UPLOADED


@pytest.mark.parametrize(
    ("line", "answers", "words"),
    [
        ("sitecopy update /x --no-robots --parent --level 3", {}, "--no-robots --parent --level 3"),
        ("scrapy crawl sitecopy -a out=/x -a posts=reads", {}, "--posts reads"),
        ("sitecopy update /x --exclude-directories ''", {}, "--exclude-directories ''"),
        ("sitecopy update /x --password PASSWORD", {"password": "p"}, "--ask password"),
        ("sitecopy update /x --load-cookies FILE", {"load_cookies": "/up"}, "--load-cookies /up"),
        (
            "sitecopy update /x http://a.test/ URL",
            {"start": "b.test"},
            "http://a.test/ http://b.test/",
        ),
    ],
)
def test_a_remedy_is_run_on_this_copy_with_what_it_asks_for(home, line, answers, words):
    kept, button = home.new("mine"), button_for(Step("To include", line))
    assert [field.name for field in button.asks] == list(answers)
    assert button.invocation(kept, answers).shown == f"sitecopy update {kept.folder} {words}"


@pytest.mark.parametrize(
    "line",
    [
        "rm -rf /",
        "sitecopy delete /x --yes",
        "sitecopy update /x -s A=b",
        "sitecopy update /x '",
        "",
    ],
)
def test_any_other_line_is_only_shown(home, line):
    with pytest.raises(SitecopyError, match="only on the command line"):
        button_for(Step("To mend it", line)).invocation(home.new("mine"), {})


@pytest.mark.parametrize(
    "name", ["..", "../up", "/etc", "a/b", "a\\b", ".ui", "-x", "a\0", "exports"]
)
def test_no_name_leaves_the_home(home, name):
    with pytest.raises(SitecopyError):
        home.new(name, is_typed=True)
    assert home.find(name) is None
    assert home.new(name).folder.parent == home.root


def test_a_new_copy_takes_no_folder_that_is_there(home):
    (home.root / "a.test-docs").mkdir()
    assert home.new(name_for("http://www.a.test/docs/page.html")).name == "a.test-docs-2"


@pytest.mark.parametrize("typed", ["", "harbour society", "harbour", "htp://a.test", "http://"])
def test_a_slip_gets_a_sentence(typed):
    with pytest.raises(SitecopyError, match=r"Check its spelling|Type or paste"):
        web_address(typed)


@pytest.mark.parametrize(
    ("every", "due"), [("daily", (2, 11)), ("weekly", (2, 15)), ("monthly", (3, 1))]
)
def test_when_an_update_is_due(every, due):
    schedule = Schedule(every, 3, datetime(2026, 2, 10, 12).timestamp())
    assert datetime.fromtimestamp(schedule.due) == datetime(2026, *due, 3)


def test_the_line_for_cron_names_an_odd_folder(tmp_path):
    kept = Home(tmp_path / "it's 100% $mine").new("a")
    *when, command = Schedule("weekly", 3, 0).cron_line(kept).split(" ", 5)
    assert when == ["0", "3", "*", "*", "0"]
    assert "%" not in command.replace(r"\%", "")
    said = subprocess.run(command.replace(r"\%", "%"), shell=True, capture_output=True, text=True)
    assert f"{kept.folder} is not a copy" in said.stderr
    assert shlex.split(command)[-1] == "--quiet"


def test_a_diff_is_set_side_by_side():
    rows = side_by_side.rows_of(
        "--- a\n+++ b\n@@\n same\n-high tide at six\n-gone\n+high tide at ten\n"
    )
    marked = [
        [[text for text, is_changed in side if is_changed] for side in row[:2]] for row in rows
    ]
    assert marked == [[[], []], [["six"], ["ten"]], [["gone"], []]]


def test_a_command_does_not_end_while_a_screen_is_made(tmp_path):
    seen = Task(tmp_path / "task").start(Invocation.of("runs", tmp_path / "none"))
    was_running = seen.is_running
    wait_until(lambda: Task(seen.directory).code is not None)
    assert was_running and seen.is_running and not seen.error
    assert Task(seen.directory).error
