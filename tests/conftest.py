import os
import shutil
import ssl

import pytest
import trustme

from tests.commands import ROOT
from tests.firefox import Firefox
from tests.origin import Origin


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """More than xdist counts cores, since a test spends a third of its time waiting."""
    return 3 * (yield) // 2


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out what tests/slow.txt names")


def _slow(config):
    lines = (ROOT / "tests" / "slow.txt").read_text().splitlines()
    named = (f"tests/{line}" for line in lines if line and not line.startswith("#"))
    return tuple(named) if config.getoption("quick") else ()


def pytest_ignore_collect(collection_path, config):
    slow = tuple(str(ROOT / name) for name in _slow(config))
    return (collection_path.is_file() and str(collection_path).startswith(slow)) or None


def pytest_collection_modifyitems(config, items):
    if slow := _slow(config):
        browsers = {"chromium", "firefox", "browser"}
        items[:] = [
            item
            for item in items
            if not item.nodeid.startswith(slow) and browsers.isdisjoint(item.fixturenames)
        ]


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path_factory):
    """Keeps the user's proxies, netrc, wgetrc, cache and key out of every test."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    base = tmp_path_factory.getbasetemp()
    monkeypatch.setenv("XDG_CACHE_HOME", str(base / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(base / "state"))
    monkeypatch.setenv("NETRC", str(base / "no-netrc"))
    (base / "wgetrc").touch()
    monkeypatch.setenv("WGETRC", str(base / "wgetrc"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.fixture(scope="session")
def _headless_shell(tmp_path_factory):
    """A directory in which Chromium's build without windows, if installed, is called chromium."""
    directory = tmp_path_factory.mktemp("shell")
    if shell := shutil.which("chromium-headless-shell"):
        (directory / "chromium").symlink_to(shell)
    return directory


@pytest.fixture(scope="module", autouse=True)
def _lighter_browser(request, _headless_shell):
    """That build takes a fifth less time. A module marked `whole_chromium` gets the usual one."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("whole_chromium"):
            patch.setenv("PATH", str(_headless_shell), prepend=os.pathsep)
        yield


@pytest.fixture
def serve():
    """Starts an Origin, with the arguments of that class, for the length of the test."""
    origins = []

    def start(*arguments, **keywords):
        origins.append(Origin(*arguments, **keywords))
        return origins[-1]

    yield start
    for origin in origins:
        origin.close()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "copy"


@pytest.fixture
def authority(tmp_path):
    authority = trustme.CA()
    authority.path = tmp_path / "ca.pem"
    authority.cert_pem.write_to_path(authority.path)
    authority.server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "site.test").configure_cert(authority.server)
    return authority


@pytest.fixture(scope="module")
def chromium():
    """A Playwright browser that can resolve no name but localhost."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, "the tests need Chromium on PATH; scripts/test installs it"
    arguments = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup",  # a second of CPU a page
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.*",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=arguments)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    browser = Firefox(tmp_path_factory.mktemp("firefox"))
    yield browser
    browser.close()


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    """Each of the browsers in which a reader may open a copy."""
    return request.getfixturevalue(request.param)
