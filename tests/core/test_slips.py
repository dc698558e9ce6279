"""A slip on the command line gets one message that names it, and leaves nothing behind."""

import os

import pytest
from scrapy.settings import Settings

from sitecopy.cli.main import dispatch
from sitecopy.config.configure import configure
from sitecopy.crawl.opening import check_options
from sitecopy.engine import arguments, setting_checks, wiring
from sitecopy.errors import SitecopyError
from sitecopy.spiders.sitecopy import SitecopySpider
from tests.commands import SCRAPY, SITECOPY, run

START = {"start": "h.test"}
BAD_PATHS = {
    "~nobody-here": "write ~/nobody-here for your own",
    "a\0b": "zero byte",
    "new/" + "x" * 300: "too long",
}


@pytest.fixture(autouse=True)
def _leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "list.csv").touch()
    yield
    assert os.listdir(tmp_path) == ["list.csv"]


@pytest.mark.parametrize("path", BAD_PATHS, ids=BAD_PATHS.values())
@pytest.mark.parametrize(
    "name", ["out", "output_root", "input_file", "load_cookies", "warc_file", "certificate"]
)
def test_a_bad_path_in_an_option(name, path):
    with pytest.raises(SitecopyError, match=f"^{name}: .*{BAD_PATHS[path]}"):
        configure(START | {name: path})


@pytest.mark.parametrize("path", [*BAD_PATHS, ""], ids=[*BAD_PATHS.values(), "empty"])
@pytest.mark.parametrize(
    "command", ["list {}", "export . {}", "restore . --out {}", "merge {} .", "merge new {}"]
)
def test_a_bad_path_in_a_subcommand(command, path):
    with pytest.raises(SitecopyError, match=BAD_PATHS.get(path, "is empty")):
        dispatch([word.format(path) for word in command.split()])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"save_cookies": "list.csv/c"}, "save_cookies: .* Not a directory"),
        ({"rejected_log": "."}, "rejected_log: .* Is a directory"),
        ({"output_document": "no/such"}, "output_document: .* no such folder"),
        ({"quota": "9" * 400}, "for quota: expected a size"),
        ({"user": "caf\udce9"}, "for user: expected text in UTF-8"),
        ({"header": "A: \x01"}, "for header: expected"),
        ({"frontier": "localhost", "crawl_id": "a"}, r"expected redis://\[USER:PASSWORD@]"),
        ({"start": "list.csv"}, "is a file, .* use input_file"),
    ],
)
def test_a_bad_value(values, message):
    with pytest.raises(SitecopyError, match=message):
        check_options(configure(START | values).options)


def test_a_deleted_working_directory_matters_only_to_a_relative_path(tmp_path):
    os.mkdir("gone")
    os.chdir("gone")
    (tmp_path / "gone").rmdir()
    assert configure(START | {"out": tmp_path / "a"}).options.out == str(tmp_path / "a")
    with pytest.raises(SitecopyError, match="working directory no longer exists"):
        configure(START)


def read_settings(pairs):
    settings = Settings()
    setting_checks.apply(settings, pairs.items())
    setting_checks.check_process(settings)
    wiring.install(settings)
    return arguments.read_config(
        SitecopySpider, settings, START, has_own_start=False, is_confined=False
    )


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("CONCURRENT_REQUESTS", "abc", "a whole number"),
        ("CONCURRENT_REQUESTS", "-1", "from 0"),
        ("CONCURRENT_ITEMS", "0", "above 0"),
        ("DOWNLOAD_DELAY", "nan", "a number"),
        ("AUTOTHROTTLE_ENABLED", "maybe", "True or False"),
        ("LOG_LEVEL", "loud", "one of DEBUG"),
        ("LOG_FORMAT", "%(nothing)s", "a format"),
        ("LOG_FILE", ".", "Is a directory"),
        ("DOWNLOAD_SLOTS", '{"h.test": {"delay": "x"}}', "numbers"),
        ("JOBDIR", "list.csv", "Not a directory"),
        ("ITEM_PIPELINES", "mine.Pipeline", "a JSON object"),
        ("ITEM_PIPELINES", "5", "a JSON object"),
        ("ITEM_PIPELINES", '{"json.JSONDecoder": "first"}', "as the order"),
        ("ITEM_PIPELINES", '{"no_such.module.Pipeline": 1}', "no module 'no_such.module'"),
        ("EXTENSIONS", '{"no_such.Extension": null}', "no module 'no_such'"),
        ("SCHEDULER", "json.JSONDecode", "did you mean JSONDecoder"),
        ("STATS_CLASS", "Stats", "the whole path"),
        ("TWISTED_REACTOR", "twisted.internet.selectreactor.SelectReactor", "asyncio"),
        ("SITECOPY_SITES", "wait=1", "a JSON object"),
    ],
)
def test_a_bad_setting(name, value, cause):
    with pytest.raises(SitecopyError, match=f"{name}.*{cause}"):
        read_settings({name: value})


@pytest.mark.parametrize(
    ("feeds", "cause"),
    [
        ({"%(nothing)s.json": {}}, "nor an attribute"),
        ({"htp://h.test/a.json": {}}, "nothing for htp://"),
        ({"new/a": {"format": "xls"}}, "its format must be"),
        ({"list.csv/a.json": {}}, "Not a directory"),
    ],
)
def test_a_bad_feed(feeds, cause):
    with pytest.raises(SitecopyError, match=f"the feed .*{cause}"):
        read_settings({"FEEDS": feeds})


def test_what_scrapy_takes_is_no_slip():
    settings = {"DOWNLOAD_DELAY": "0.5", "DEPTH_PRIORITY": "-1", "MINE": "x", "LOG_LEVEL": 20}
    settings |= {"FEEDS": {"new/%(name)s-%(time)s.csv": {"format": "csv"}}, "LOG_ENABLED": "0"}
    assert read_settings(settings).options.wait == 0.5


@pytest.mark.parametrize(
    "command", [[*SITECOPY, "copy", "{}"], [*SCRAPY, "crawl", "sitecopy", "-a", "start={}"]]
)
@pytest.mark.parametrize("setting", ["LOG_LEVEL=loud", 'EXTENSIONS={"json.Nothing": 1}'])
def test_the_real_commands_say_it_in_one_line(serve, tmp_path, command, setting):
    command = [word.format(serve().url()) for word in command]
    environment = os.environ | {"SCRAPY_SETTINGS_MODULE": "sitecopy.settings"}
    done = run(
        [*command, "-O", "new/a.jsonl", "-s", setting], code=2, cwd=tmp_path, env=environment
    )
    assert len(done.output.splitlines()) == 1
    assert f"the setting {setting.partition('=')[0]}" in done.output


def test_a_fault_in_the_users_own_module_is_no_slip(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("project")
    (folder / "faulty.py").write_text("import no_such_library")
    monkeypatch.syspath_prepend(folder)
    with pytest.raises(ModuleNotFoundError, match="no_such_library"):
        read_settings({"SCHEDULER": "faulty.Scheduler"})
