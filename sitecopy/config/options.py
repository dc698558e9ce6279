"""Every option, declared once.

A field gives `-a name=value`, `SITECOPY_NAME` in settings.py, the `--name` flag, its help and
its row in docs/reference/options.md. `wget=` is the default under `sitecopy wget`, where that
differs.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import Enum
from typing import Any, TypeVar

from sitecopy import __version__
from sitecopy.config import option_values as v
from sitecopy.config import web_archives
from sitecopy.web.limits import TILES

_T = TypeVar("_T")
_List = tuple[str, ...]


class Group(Enum):
    START = "What to copy, and where"
    SCOPE = "Scope"
    LOOPS = "Loops and aliases"
    NAMES = "Files and names"
    UPDATE = "Updating"
    PACE = "Politeness and limits"
    ACCESS = "Access"
    RENDER = "Rendering"
    ABOUT = "About the copy"
    OUTPUT = "Other output"
    FLEET = "Several workers"

    def __call__(
        self,
        default: _T,
        read: Callable[[object], _T],
        help: str,
        *,
        wget: _T | None = None,
        secret: bool = False,
    ) -> _T:
        spec = Spec(self, default, default if wget is None else wget, read, help, secret)
        return field(default=default, repr=not secret, metadata={"spec": spec})


@dataclass(frozen=True, slots=True)
class Spec:
    group: Group
    default: Any
    wget_default: Any
    read: Callable[[object], Any]
    help: str
    secret: bool


START, SCOPE, LOOPS, NAMES, UPDATE, PACE, ACCESS, RENDER, ABOUT, OUTPUT, FLEET = Group
PATHS = (
    *("input_file", "out", "load_cookies", "save_cookies", "post_file", "ca_certificate"),
    *("certificate", "private_key", "user_script", "storage_state", "browser", "ruffle"),
    *("output_document", "rejected_log", "warc_file", "warc_dedup", "ca_directory", "crl_file"),
)
_RESTRICTIONS = ("portable", "unix", "windows", "ascii", "lowercase", "uppercase", "nocontrol")


@dataclass(frozen=True)
class Options:
    # A table reads better with one option to an entry than as the formatter would spread it.
    # fmt: off
    start: _List = START((), v.words,
        "URLs, split at white space. A missing scheme is supplied.")
    input_file: str = START("", v.text,
        "A file of URLs: one a line with an optional local name, CSV with a header row, "
        "exported bookmarks or a sitemap; - is standard input. It may be a URL itself.")
    base: str = START("", v.line, "The URL against which that file's relative links are read.")
    force_html: bool = START(False, v.flag, "Read that file as a page, and take all its links.")
    input_encoding: str = START("", v.charset, "That file's charset, if it cannot be told.")
    out: str = START("", v.text,
        "The copy's folder; by default <output_root>/<host>.", wget=".")
    output_root: str = START("mirror", v.text,
        "Where the default folder goes. Under Scrapyd a relative `out` goes there too.")
    unset: _List = START((), v.commas,
        "Options that the copy is to forget: their names, login for all of a login's, or all.")

    web_archive: str = SCOPE("", web_archives.address,
        "Copy from the web archive at this address, and never ask the site. A copy keeps the "
        "archive that it was made from, unless this is none.")
    at: str = SCOPE("", web_archives.date,
        "The date to copy from that archive, such as 2009 or 2009-06-01; by default the newest.")
    profile: str = SCOPE("auto", v.line,
        "What to know about the site's software: auto, none, a name or a file. A copy keeps the "
        "profile that it was made with.", wget="none")
    recursive: bool = SCOPE(True, v.flag, "Follow links.", wget=False)
    level: int = SCOPE(0, v.count, "How many links deep to go; 0 or inf is unlimited.", wget=5)
    no_parent: bool = SCOPE(True, v.flag, "Stay under the start URL's directory.", wget=False)
    page_requisites: bool = SCOPE(True, v.flag,
        "Fetch what a page needs in order to display, past `level` and `no_parent`.", wget=False)
    requisites_anywhere: bool = SCOPE(True, v.flag,
        "Fetch requisites from any host, however deeply nested, and on nofollow pages.", wget=False)
    linked_files: str = SCOPE("host", v.OneOf("off", "host", "site", "anywhere"),
        "Fetch the documents and media that pages link to outside the scope: off, host (outside "
        "the start directory), site (the page's domain and its subdomains) or anywhere.",
        wget="off")
    span_hosts: bool = SCOPE(False, v.flag, "Follow links to other hosts.")
    domains: _List = SCOPE((), v.commas,
        "Request only these domains. It does not imply `span_hosts`.")
    exclude_domains: _List = SCOPE((), v.commas, "Never request these domains.")
    include_directories: _List = SCOPE((), v.commas, "Only these directories; wildcards allowed.")
    exclude_directories: _List = SCOPE((), v.commas, "Not these directories; wildcards allowed.")
    exclude_patterns: _List = SCOPE((), v.commas,
        "Not these patterns or hosts, as `sitecopy steer` lists them.")
    accept: _List = SCOPE((), v.commas, "Only files with these suffixes or name patterns.")
    reject: _List = SCOPE((), v.commas, "No files with these suffixes or name patterns.")
    accept_regex: str = SCOPE("", v.text, "Only URLs in which this expression is found.")
    reject_regex: str = SCOPE("", v.text, "No URLs in which this expression is found.")
    regex_type: str = SCOPE("pcre", v.OneOf("pcre", "posix"),
        "The syntax of those expressions: pcre (as Python reads it) or posix.", wget="posix")
    ignore_case: bool = SCOPE(False, v.flag, "Match directories and file names in any case.")
    https_only: bool = SCOPE(False, v.flag, "Follow only https links.")
    follow_ftp: bool = SCOPE(False, v.flag, "Follow links from web pages to FTP servers.")
    relative: bool = SCOPE(False, v.flag, "Follow only links that are written as relative.")
    follow_tags: _List = SCOPE((), v.commas, "Follow only links in these HTML elements.")
    ignore_tags: _List = SCOPE((), v.commas, "Follow no links in these HTML elements.")
    script_links: bool = SCOPE(True, v.flag, "Look for links in JavaScript.", wget=False)
    file_links: bool = SCOPE(False, v.flag,
        "Follow the links in PDFs. It needs the extra sitecopy[pdf].")
    video: str = SCOPE("off", v.OneOf("off", "embedded"),
        "Save the films of YouTube, Vimeo, Dailymotion and PeerTube players in pages: off or "
        "embedded. It needs the program yt-dlp.")
    sitemaps: bool = SCOPE(True, v.flag,
        "Take more pages from the site's sitemaps. With `level`, only if asked for.", wget=False)
    robots: bool = SCOPE(True, v.flag, "Obey robots.txt, its Crawl-delay and the robots meta tag.")
    robots_agent: str = SCOPE("sitecopy", v.line, "Our name in robots.txt.", wget="wget")
    robots_errors: str = SCOPE("refuse", v.OneOf("refuse", "allow"),
        "What an unreachable robots.txt means: refuse (RFC 9309) or allow.", wget="allow")
    judge_redirects: bool = SCOPE(True, v.flag,
        "A start URL's redirect moves the scope; other redirects obey robots.txt and the "
        "exclusions.", wget=False)
    max_redirect: int = SCOPE(20, v.count, "The most redirects in a row.")

    traps: bool = LOOPS(True, v.flag, "Give up patterns of URLs that bring nothing new.")
    past_traps: int = LOOPS(0, v.count,
        "In this run, fetch up to this many URLs that would be cut.")
    aliases: bool = LOOPS(True, v.flag, "Save a page that has several names once.", wget=False)
    strip_query: _List = LOOPS((), v.commas,
        "Query parameters to drop from links; wildcards allowed, * drops all.")
    host_alias: _List = LOOPS((), v.pairs, "ALIAS=HOST pairs: read a link to ALIAS as one to HOST.")

    layout: str = NAMES("copy", v.OneOf("copy", "wget"),
        "copy: typed names, an index.html and the store inside. wget: only wget's files.",
        wget="wget")
    convert_links: bool = NAMES(True, v.flag, "Rewrite links to work from disk.", wget=False)
    backup_converted: bool = NAMES(False, v.flag, "Keep a rewritten file's original as NAME.orig.")
    adjust_extension: bool = NAMES(True, v.flag, "Let the extension follow the type.", wget=False)
    restrict_file_names: _List = NAMES(("portable",), v.some_of(*_RESTRICTIONS),
        "Any of " + ", ".join(_RESTRICTIONS) + ".", wget=("unix",))
    content_disposition: bool = NAMES(True, v.flag,
        "Name a download as the server proposes.", wget=False)
    trust_server_names: bool = NAMES(True, v.flag,
        "Name a redirected file after the last URL, not the first.", wget=False)
    no_host_directories: bool = NAMES(False, v.flag, "Make no folder for each host.")
    no_directories: bool = NAMES(False, v.flag, "Put all files in one folder.")
    force_directories: bool = NAMES(True, v.flag,
        "Make folders even without `recursive` or `page_requisites`.", wget=False)
    protocol_directories: bool = NAMES(False, v.flag, "Make a folder for each scheme.")
    cut_dirs: int = NAMES(0, v.count, "Drop this many leading directories from names.")
    default_page: str = NAMES("index.html", v.line, "The name for a URL that ends in a slash.")
    hard_links: bool = NAMES(False, v.flag,
        "Save space where the file system cannot clone: make each large file a hard link to its "
        "stored original, which an edit to it then destroys.")
    save_headers: bool = NAMES(False, v.flag, "Begin each file with the response's headers.")

    timestamping: bool = UPDATE(True, v.flag,
        "Ask the server whether a stored file has changed before fetching it.", wget=False)
    if_modified_since: bool = UPDATE(True, v.flag,
        "Do that with a conditional request. Otherwise fetch the file and compare it.")
    no_clobber: bool = UPDATE(False, v.flag, "Fetch only what is missing.")
    backups: int = UPDATE(0, v.count,
        "Before a download replaces a file, keep up to this many as NAME.1, NAME.2 and so on.")
    use_server_timestamps: bool = UPDATE(True, v.flag, "Give a file the server's date for it.")
    continue_files: bool = UPDATE(False, v.flag,
        "In wget's layout, take a file that is there for the beginning of its download.")
    delete_gone: bool = UPDATE(False, v.flag, "Take pages that are gone out of the folder.")
    accept_changes: bool = UPDATE(False, v.flag,
        "Take an update's answers although they lose most of what the copy holds.")
    accept_changes_at: _List = UPDATE((), v.words,
        "Do that only for these URLs or paths, in which * stands for anything.")
    restart: bool = UPDATE(False, v.flag, "Begin a new run even if the last one is unfinished.")

    connections: int = PACE(6, v.positive, "The most requests at once to one host.", wget=1)
    wait: float = PACE(0.0, v.seconds, "The least time between two requests to one host.")
    random_wait: bool = PACE(False, v.flag, "Vary `wait` between 0.5 and 1.5 times its value.")
    limit_rate: int = PACE(0, v.size, "Bytes a second, over the whole crawl.")
    quota: int = PACE(0, v.size, "Start no more downloads after this many bytes.")
    max_time: float = PACE(0.0, v.seconds, "Stop after this long.")
    max_pages: int = PACE(0, v.count, "Stop after this many pages and their requisites.")
    min_free_space: int = PACE(500 << 20, v.size,
        "Stop, able to resume, before the disk has less room than this; 0 never does.", wget=0)
    max_file_size: int = PACE(0, v.size, "Leave out larger files.")
    max_tiles: int = PACE(TILES, v.count, "Of one zoomable image. Finer levels are left out.")
    max_stream_size: int = PACE(4 << 30, v.size, "Give up on a body of unstated length past this.")
    max_stream_time: float = PACE(3600.0, v.seconds, "Or when it has run for this long.")
    timeout: float = PACE(30.0, v.seconds, "Give up on a try after this much silence.", wget=900.0)
    connect_timeout: float = PACE(0.0, v.seconds,
        "The most time to find and reach a server, in place of `timeout`.")
    tries: int = PACE(3, v.count, "Tries for each URL; 0 or inf is unlimited.", wget=20)
    waitretry: float = PACE(10.0, v.seconds, "The longest back-off between two tries.")
    max_outage: float = PACE(120.0, v.seconds,
        "How long to wait for a host that stops answering; 0 does not wait.")
    retry_connrefused: bool = PACE(True, v.flag, "Try again after a refusal.", wget=False)
    retry_on_host_error: bool = PACE(False, v.flag, "Try again if a host name does not resolve.")
    retry_on_http_error: _List = PACE(("408", "429", "500", "502", "503", "504"), v.commas,
        "Statuses that deserve another try, as does any error with Retry-After.", wget=("504",))
    ignore_length: bool = PACE(False, v.flag,
        "Read each body until the server hangs up, whatever its Content-Length says.")
    user_agent: str = PACE(f"sitecopy/{__version__} (website archiver)", v.line,
        "The User-Agent header.")
    compression: str = PACE("auto", v.OneOf("auto", "gzip", "none"),
        "Ask for gzip, br and zstd (auto), for gzip, or for none.", wget="none")

    user: str = ACCESS("", v.line, "The user name for the start URLs' servers.", secret=True)
    password: str = ACCESS("", v.line, "The password for them.", secret=True)
    auth_no_challenge: bool = ACCESS(False, v.flag, "Send Basic credentials before being asked.")
    netrc: bool = ACCESS(True, v.flag, "Look for credentials in $NETRC or ~/.netrc.")
    header: _List = ACCESS((), v.headers,
        "'Name: value' lines for the start URLs' servers.", secret=True)
    referer: str = ACCESS("", v.line, "The Referer header for the start URLs.")
    cookies: bool = ACCESS(True, v.flag, "Keep cookies during the crawl.")
    load_cookies: str = ACCESS("", v.text, "Read cookies from this cookies.txt or JSON file.")
    save_cookies: str = ACCESS("", v.text, "Write cookies to this cookies.txt at the end.")
    keep_session_cookies: bool = ACCESS(True, v.flag, "Write session cookies too.", wget=False)
    login_url: str = ACCESS("", v.line,
        "Log in first with this page's form, filled with `user` and `password` or `post_data`.",
        secret=True)
    post_data: str = ACCESS("", v.text,
        "The form's fields for `login_url` or, without that, data to POST to the start URLs.",
        secret=True)
    post_file: str = ACCESS("", v.text, "A file that holds that data.")
    method: str = ACCESS("", v.method,
        "Ask for the start URLs with this HTTP method, and `post_data` as the body.", secret=True)
    storage_state: str = ACCESS("", v.text,
        "A session that `sitecopy login` saved, or any Playwright storage state.")
    follow_logout: bool = ACCESS(False, v.flag, "Follow logout links even when logged in.")
    follow_actions: str = ACCESS("", v.expression,
        "When logged in, follow the links in which this expression is found, although they were "
        "held back as actions or as the account's own pages.")
    proxy: str = ACCESS("", v.line,
        "An HTTP or SOCKS proxy's URL, in place of $http_proxy and its like.", secret=True)
    proxy_user: str = ACCESS("", v.line, "The user name for the proxy.", secret=True)
    proxy_password: str = ACCESS("", v.line, "The password for the proxy.", secret=True)
    no_proxy: bool = ACCESS(False, v.flag, "Use no proxy, whatever the environment says.")
    ca_certificate: str = ACCESS("", v.text, "Also trust the authorities in this PEM file.")
    ca_directory: str = ACCESS("", v.text,
        "Also trust the authorities in this folder, as `openssl rehash` names them.")
    crl_file: str = ACCESS("", v.text, "Refuse the certificates that this PEM file revokes.")
    pinnedpubkey: str = ACCESS("", v.text,
        "The only key that a server may have: a PEM or DER file, or sha256//BASE64 hashes "
        "with ; between them.")
    secure_protocol: str = ACCESS("auto", v.OneOf("auto", "tlsv1_3", "pfs"),
        "auto (TLS 1.2 or later), tlsv1_3, or pfs (only with forward secrecy).")
    ciphers: str = ACCESS("", v.line, "The ciphers to offer for TLS 1.2, as an OpenSSL list.")
    certificate: str = ACCESS("", v.text, "A client certificate (PEM) for the start URLs' servers.")
    private_key: str = ACCESS("", v.text, "Its key, if that is in another file.")
    no_check_certificate: bool = ACCESS(False, v.flag, "Accept any server certificate.")
    ftps_implicit: bool = ACCESS(False, v.flag, "ftps:// speaks TLS from the first byte.")
    ip_version: str = ACCESS("any", v.OneOf("any", "4", "6", "prefer-4", "prefer-6"),
        "The kind of address to connect to: any, 4, 6, prefer-4 or prefer-6.")
    resolve: _List = ACCESS((), v.addresses,
        "HOST=ADDRESS pairs: find HOST, with or without www, at that address and not by DNS.")
    allow_private: bool = ACCESS(False, v.flag,
        "Let a public site lead to loopback, private and link-local addresses.")

    render: str = RENDER("off", v.OneOf("off", "auto", "always"),
        "Run pages in a browser: off, auto (where it adds something) or always. Where a browser "
        "is installed, a new copy has auto.")
    render_wait: str = RENDER("", v.line, "Also wait for this CSS selector, or this many seconds.")
    render_timeout: float = RENDER(30.0, v.seconds, "The most time for one page.")
    viewport: tuple[int, int] = RENDER((1280, 720), v.viewport, "The window, as WIDTHxHEIGHT.")
    user_script: str = RENDER("", v.text, "A JavaScript file to run in each page once it loads.")
    interact: bool = RENDER(True, v.flag,
        "Try each page's controls, for what they fetch. With credentials, only if asked for.")
    posts: str = RENDER("off", v.OneOf("off", "reads", "all"),
        "Send and keep the POSTs of a page's scripts: off, reads (those that only read) or all.")
    freeze: str = RENDER("auto", v.word_or_expression("auto", "never", "always"),
        "Save a page as the browser showed it, with its scripts off: auto (where they fail from "
        "disk), never, always, or an expression for more URLs to freeze.")
    browser: str = RENDER("", v.text, "The path of Chromium or Chrome, if it is not on PATH.")

    title: str = ABOUT("", v.line, "The copy's title.")
    description: str = ABOUT("", v.text, "What the copy holds, and why it was made.")
    operator: str = ABOUT("", v.line, "Who made the copy.")
    rights: str = ABOUT("", v.text, "Who may use it, and how.")

    search: str = OUTPUT("auto", v.OneOf("auto", "always", "never"),
        "Give the folder a search page: auto (where the site's search needs its server), always "
        "or never.", wget="never")
    ruffle: str = OUTPUT("", v.text,
        "A folder with Ruffle's self-hosted build, with which saved pages play their Flash. The "
        "copy keeps it until this is given as empty.")
    spider: bool = OUTPUT(False, v.flag, "Only check the links; save nothing.")
    delete_after: bool = OUTPUT(False, v.flag, "Download everything, but leave no folder.")
    start_pos: int = OUTPUT(0, v.size, "Download each file from this byte on; the first is 0.")
    content_on_error: bool = OUTPUT(False, v.flag,
        "Save the body of an HTTP error too. The URL still counts as failed.")
    xattr: bool = OUTPUT(False, v.flag, "Note each file's URL in its extended attributes (Linux).")
    output_document: str = OUTPUT("", v.text,
        "Write all bodies to this one file in place of a folder; - is standard output.")
    rejected_log: str = OUTPUT("", v.text, "Write each refused URL and its rule to this file.")
    warc_file: str = OUTPUT("", v.text, "Export the run to this .warc.gz or .wacz at the end.")
    warc_max_size: int = OUTPUT(0, v.size, "Split that WARC into files of about this size.")
    warc_header: _List = OUTPUT((), v.headers, "'Name: value' lines for its warcinfo record.")
    warc_cdx: bool = OUTPUT(False, v.flag, "Write a CDX index in wget's form beside it.")
    warc_dedup: str = OUTPUT("", v.text,
        "Refer to the records that this CDX file lists, in place of storing their bodies again.")
    warc_digests: bool = OUTPUT(True, v.flag, "Give its records digests.")
    on_finish: str = OUTPUT("", v.text,
        "A shell command to run at the end, with the run's status as JSON on its input.",
        secret=True)
    server_response: bool = OUTPUT(False, v.flag, "Log the headers of each HTTP response.")
    quiet: bool = OUTPUT(False, v.flag, "Print no progress and no summary.")
    verbose: bool = OUTPUT(True, v.flag, "Log a line for each URL where there is no terminal.")

    frontier: str = FLEET("", v.line, "A redis:// URL through which workers share a crawl.",
        secret=True)
    crawl_id: str = FLEET("", v.line, "The name of that shared crawl.")
    # fmt: on

    def public(self) -> dict[str, Any]:
        """What may be written down: everything but the secrets."""
        return {name: getattr(self, name) for name, spec in SPECS.items() if not spec.secret}

    @classmethod
    def from_public(cls, values: Mapping[str, Any]) -> Options:
        known = {name: value for name, value in values.items() if name in SPECS}
        restored: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in known.items()
        }
        restored.setdefault("profile", "none")  # a run from before there were profiles
        return cls(**restored)

    def of(self, *groups: Group) -> dict[str, Any]:
        return {name: value for name, value in self.public().items() if SPECS[name].group in groups}

    @property
    def writes_folder(self) -> bool:
        return not (self.spider or self.output_document or self.delete_after)

    @property
    def remembers(self) -> bool:
        """Whether the folder keeps its options from run to run, as one of wget's does not."""
        return self.writes_folder and self.layout == "copy"


SPECS: dict[str, Spec] = {option.name: option.metadata["spec"] for option in fields(Options)}


def opposite(name: str) -> str:
    """The flag that turns a switch off."""
    bare = name.removeprefix("no_")
    return "--" + (bare if bare != name else f"no_{name}").replace("_", "-")
