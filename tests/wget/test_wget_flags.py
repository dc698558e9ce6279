"""How `sitecopy wget` reads flags and wgetrc commands, against the installed wget's own list."""

import re
import shlex
import time

import pytest

from sitecopy.cli.wget import command_line, prepare
from sitecopy.config.configure import read_values
from sitecopy.errors import SitecopyError
from tests.commands import ROOT, run, sitecopy, wait_until
from tests.origin import Answer

HELP = run(["wget", "--help"]).stdout
LISTED = re.findall(r"^ +(?:(-\w+), +)?(--[\w-]+)(=?)", HELP, re.MULTILINE)
MANUAL = (ROOT / "docs/reference/wget-and-httrack.md").read_text()
ACT_ALONE = ("--help", "--version", "--no-config")
ASK_FOR_A_DEFAULT = ("--no-hsts", "--retr-symlinks", "--no-warc-keep-log")
VALUES = {
    "--execute": "robots=off",
    "--config": "wgetrc",
    "--hsts-file": "hsts",
    "--max-redirect": "1",
    "--report-speed": "bits",
    "--progress": "dot:mega",
    "--restrict-file-names": "windows",
    "--prefer-family": "IPv6",
    "--local-encoding": "latin1",
    "--header": "A: b",
    "--warc-header": "A: b",
    "--compression": "gzip",
    "--method": "PUT",
    "--secure-protocol": "PFS",
    "--regex-type": "pcre",
}
COMPANIONS = {
    "--body-data": ["--method=PUT"],
    "--body-file": ["--method=PUT"],
    "--no-warc-compression": ["--warc-file=w"],
    "--remote-encoding": ["-r"],
    "--no-iri": ["-r"],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("WGETRC", "SYSTEM_WGETRC"):
        (tmp_path / variable).touch()
        monkeypatch.setenv(variable, str(tmp_path / variable))
    (tmp_path / "wgetrc").write_text("tries = 7\n")
    (tmp_path / "hsts").write_text(
        f"# hosts\nsite.test\t0\t1\t{time.time():.0f}\t600\nold.test 0 0 1 1\n"
    )


def fail(message):
    raise SitecopyError(message)


def call(*words):
    return prepare(command_line.read(list(words), fail))


def effect(*flags):
    made = call(*flags, "ftp://site.test/", "http://site.test/")
    are_on = [made.noted.get(flag) == "on" for flag in ("--ask-password", "--background")]
    return made.values, made.settings, made.noted.get("--use-askpass"), are_on


def named_under(heading):
    section = MANUAL.partition(f"### {heading}\n")[2].partition("\n#")[0]
    return re.findall(r"`(--[\w-]+)`", "".join(re.findall(r"^\|[^|]*", section, re.MULTILINE)))


def test_every_flag_of_wgets_has_an_effect_or_is_in_the_manual(capsys):
    assert len(LISTED) > 140
    fates = {"Refused": [], "Taken with a warning": [], "With nothing to do": []}
    for short, name, equals in LISTED:
        value = [VALUES.get(name, "1")] if equals or name in VALUES else []
        others = COMPANIONS.get(name, [])
        flag = "=".join([name, *value])
        try:
            result = effect(flag, *others)
        except SitecopyError as error:
            assert str(error).startswith(f"cannot honour {name}")
            fates["Refused"].append(name)
            continue
        if f"warning: cannot honour {name}" in capsys.readouterr().err:
            fates["Taken with a warning"].append(name)
        elif result == effect(*others) and name not in (*ACT_ALONE, *ASK_FOR_A_DEFAULT):
            fates["With nothing to do"].append(name)
        if short:
            assert effect(short, *value, *others) == result
    for heading, names in fates.items():
        assert set(names) <= set(named_under(heading)), heading


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("--no-cl --rec --lev 2 --cut=1", "--no-clobber -r -l2 --cut-dirs=1"),
        ("-mkEpnp", "-r -N -l inf -k -E -p --no-parent"),
        ("-r --no-recursive --cookies=off", "--recursive=off --no-cookies"),
        ("-e dir_prefix=d -e RecLevel=3 -e 'add-hostdir = off'", "-P d -l 3 -nH"),
        ("--config=wgetrc", "-t 7"),
        ("--config wgetrc -t 2", "-t 2"),
        ("--http-user=a --http-password=b --user=c", "--user=a --password=b"),
        ("--strict-comments --no-strict-comments --no-passive-ftp --ftp-user=x", ""),
    ],
)
def test_two_ways_to_say_one_thing(short, full):
    one, other = (call(*shlex.split(flags), "site.test").values for flags in (short, full))
    assert read_values(one) == read_values(other)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--re", "could be any of"),
        ("--body-data=x", "need --method"),
        ("--method=PUT --post-data=x", "--method takes --body-data"),
        ("--method=PUT --body-data=x --body-file=y", "cannot go together"),
        ("'--method=GET /'", "an HTTP method"),
        ("-46", "cannot go together"),
        ("--prefer-family=5", "IPv4, IPv6 or none"),
        ("--local-encoding=rot13", "expected a charset"),
        ("--local-encoding=ascii é.test", "not in ascii"),
        ("--http-user=a --ftp-user=b ftp://site.test", "differs between HTTP and FTP"),
    ],
)
def test_flags_that_make_no_sense(flags, message):
    with pytest.raises(SitecopyError, match=message):
        call(*shlex.split(flags), "site.test")


def test_hsts_upgrades_only_the_hosts_that_are_listed_and_in_force():
    kept = ["http://site.test:81/", "http://notsite.test/", "http://old.test/"]
    starts = call("--hsts-file=hsts", "site.test/a", "http://www.site.test/", *kept).values["start"]
    assert starts == ["https://site.test/a", "https://www.site.test/", *kept]
    assert call("--hsts-file=hsts", "--no-hsts", "site.test").values["start"] == ["site.test"]


def test_a_line_of_the_hsts_file_that_cannot_be_read_is_named(tmp_path, capsys):
    (tmp_path / "hsts").write_text("# hosts\n\nsite.test,0,1\n")
    call("--hsts-file=hsts", "site.test")
    assert capsys.readouterr().err.startswith("sitecopy: hsts, line 3: ignored")


def test_the_version_lists_the_features_that_wget_lists():
    def features(text):
        return re.findall(r"(?<!\S)[-+]([a-z][\w-]*)", text.split("\n\n")[1].strip())

    ours = sitecopy("wget", "--version").stdout
    assert features(ours) == features(run(["wget", "--version"]).stdout)
    assert {"+https", "+iri"} <= set(ours.split())


def test_a_password_is_asked_for_before_going_to_the_background(serve, tmp_path):
    challenge = Answer(status=401, headers={"WWW-Authenticate": "Basic"})
    site = serve({"/f": lambda asked: asked.headers["Authorization"] or challenge})
    flags = ["-b", "--user=a", "--ask-password", site.url("/f")]
    done = sitecopy("wget", *flags, cwd=tmp_path, input="b\n", start_new_session=True)
    assert "Password for user a" in done.stderr
    wait_until(lambda: "Complete" in (tmp_path / "wget-log").read_text())
    assert (tmp_path / "f").read_text() == "Basic YTpi"
