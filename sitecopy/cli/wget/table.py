"""Every flag of wget's, and what it means here. Our other options are added under their names."""

from __future__ import annotations

from sitecopy.cli.flags import metavar_of
from sitecopy.cli.wget import setters
from sitecopy.cli.wget.model import OFF, Flag, Setter, Unsupported, Where
from sitecopy.cli.wget.setters import noted, nothing, one_of, refuse
from sitecopy.config.options import SPECS

_NOT_FLAGS = ("start", "layout", "output_root", "unset")


def _option(name: str, also: str = "", commands: str = "", *, is_wgets: bool = True) -> Flag:
    names = (*also.split(), "--" + name.replace("_", "-"))
    spec, apply = SPECS[name], setters.option(name)
    return Flag(names, apply, metavar_of(spec), spec.help, tuple(commands.split()), name, is_wgets)


def _flag(names: str, apply: Setter, help: str, commands: str = "") -> Flag:
    """A flag whose last name may have a value after it, as in `-o --output-file=FILE`."""
    names, _, metavar = names.partition("=")
    return Flag(tuple(names.split()), apply, metavar, help, tuple(commands.split()))


def _noted(names: str, help: str, commands: str = "") -> Flag:
    """A flag whose value is only noted, to be acted on once all flags have been read."""
    return _flag(names, noted(names.partition("=")[0].split()[-1]), help, commands)


def _refused(
    names: str, reason: str, *unless: str, where: Where = Where.ALWAYS, stops: bool = True
) -> Flag:
    """A flag that cannot be honoured. A switch is refused when it is on, as it is written here."""
    flag, equals, _ = names.split()[0].partition("=")
    apply = refuse(Unsupported(flag, reason, where, stops), unless if equals else (OFF,))
    return _flag(names, apply, f"{'refused' if stops else 'a warning'}{where.value}: {reason}")


# wget's flags that are options of ours, and have no other name.
_SAME = """
    rejected_log retry_connrefused retry_on_http_error netrc spider waitretry random_wait
    limit_rate restrict_file_names ignore_case protocol_directories cut_dirs default_page header
    compression max_redirect proxy_user referer cookies load_cookies save_cookies
    keep_session_cookies post_data post_file content_disposition auth_no_challenge https_only
    no_check_certificate certificate private_key ca_certificate ftps_implicit warc_file
    warc_max_size accept_regex reject_regex regex_type exclude_domains follow_ftp follow_tags
    ignore_tags trust_server_names no_proxy method start_pos save_headers content_on_error
    delete_after use_server_timestamps xattr ca_directory crl_file pinnedpubkey ciphers
    warc_header warc_cdx warc_digests if_modified_since retry_on_host_error ignore_length
"""
_SHOWN = "accepted; the display is sitecopy's own"

# fmt: off
_WGETS = (
    *map(_option, _SAME.split()),
    _option("input_file", "-i", "input"),
    _option("base", "-B"),
    _option("force_html", "-F"),
    _option("server_response", "-S"),
    _option("out", "-P --directory-prefix", "dir_prefix"),
    _option("recursive", "-r"),
    _option("level", "-l", "reclevel"),
    _option("no_parent", "-np"),
    _option("page_requisites", "-p"),
    _option("span_hosts", "-H"),
    _option("domains", "-D"),
    _option("include_directories", "-I"),
    _option("exclude_directories", "-X"),
    _option("accept", "-A"),
    _option("reject", "-R"),
    _option("relative", "-L", "relative_only"),
    _option("convert_links", "-k"),
    _option("backup_converted", "-K"),
    _option("adjust_extension", "-E --html-extension"),
    _option("no_host_directories", "-nH"),
    _option("no_directories", "-nd"),
    _option("force_directories", "-x", "dirstruct"),
    _option("timestamping", "-N"),
    _option("no_clobber", "-nc"),
    _flag("-c --continue", setters.option("continue_files"), "finish a file that is there"),
    _option("wait", "-w"),
    _option("quota", "-Q"),
    _option("timeout", "-T --read-timeout"),
    _option("connect_timeout", "--dns-timeout"),
    _option("tries", "-t", "num_tries"),
    _option("user_agent", "-U"),
    _option("user", commands="login"),
    _option("password", commands="passwd"),
    _option("warc_dedup", commands="warc_cdx_dedup"),
    _option("proxy_password", "--proxy-passwd"),
    _option("output_document", "-O"),
    _option("quiet", "-q"),
    _option("verbose", "-v"),

    # These act on the command as a whole.
    _flag("-h --help", nothing, "show this help"),
    _flag("-V --version", nothing, "show the version and the features"),
    _flag("--config=FILE", nothing, "read this in place of the usual wgetrc files"),
    _flag("--no-config", nothing, "read no wgetrc"),
    _flag("-e --execute=COMMAND", nothing, "a wgetrc command, such as robots=off"),

    _noted("-b --background", "go on in the background, and log to wget-log"),
    _flag("-m --mirror", setters.mirror, "the same as -r -N -l inf"),
    _flag("-d --debug", setters.debug, "log everything"),
    _flag("-o --output-file=FILE", setters.log_file(append=False), "log to FILE", "logfile"),
    _flag("-a --append-output=FILE", setters.log_file(append=True), "add the log to FILE"),
    _flag("-Y --proxy=URL", setters.proxy, "a proxy's URL, or on or off", "use_proxy"),
    _noted("--ask-password", "ask for the password on the terminal"),
    _noted("--use-askpass=PROGRAM", "ask PROGRAM for the user and password"),
    _flag("--bind-address=ADDRESS", setters.setting("DOWNLOAD_BIND_ADDRESS"),
        "connect from this local address"),
    _flag("--dns-cache", setters.dns_cache, "--no-dns-cache looks a host up for each connection"),
    Flag(("--backups",), setters.backups, "N", SPECS["backups"].help, implied="1"),
    _flag("--no-backups", setters.fixed("backups", 0), "keep no backups"),
    _flag("--secure-protocol=NAME", setters.secure_protocol, SPECS["secure_protocol"].help),
    _noted("--warc-compression", "--no-warc-compression writes NAME.warc"),
    _noted("--http-user=USER", "--user, for web servers only"),
    _noted("--http-passwd --http-password=PASSWORD", "--password, for web servers only"),
    _noted("--ftp-user=USER", "--user, for FTP servers only"),
    _noted("--ftp-password=PASSWORD", "--password, for FTP servers only", "ftp_passwd"),
    _noted("--body-data=DATA", "the body to send with --method"),
    _noted("--body-file=FILE", "a file that holds that body"),
    _noted("-4 --inet4-only", "connect only to IPv4 addresses"),
    _noted("-6 --inet6-only", "connect only to IPv6 addresses"),
    _noted("--prefer-family=FAMILY", "try IPv4 or IPv6 addresses first, or none"),
    _noted("--local-encoding=CHARSET", "the charset of the URLs given, and of -i's file"),
    _noted("--iri", "--no-iri sends the bytes of the URLs given as they are"),
    _noted("--hsts", "--no-hsts leaves --hsts-file unread"),
    _noted("--hsts-file=FILE", "use https for the URLs given whose hosts are in this file"),
    _flag("--cache", setters.header_when_off("Cache-Control: no-cache", "Pragma: no-cache"),
        "--no-cache asks caches on the way for a fresh answer"),
    _flag("--http-keep-alive", setters.header_when_off("Connection: close"),
        "--no-http-keep-alive asks for one connection for each request"),

    _flag("--progress=TYPE", one_of("--progress", "bar", "dot"), _SHOWN),
    _flag("--report-speed=TYPE", one_of("--report-speed", "bits"), _SHOWN),
    _flag("--show-progress", nothing, _SHOWN),
    _flag("--dot-style=STYLE", nothing, _SHOWN, "dot_bytes dot_spacing dots_in_line"),
    _flag("--warc-tempdir=DIR", nothing, "accepted; the WARC is written straight from the store"),
    _flag("--htmlify", nothing, "accepted; an FTP listing is always made into a page"),
    _flag("--unlink", nothing, "accepted; a file is always replaced, and never written into"),
    _flag("--glob", nothing, "accepted; a wildcard in an FTP URL is an ordinary character"),
    _flag("--ftps-resume-ssl", nothing, "accepted; the server's needs decide"),
    _flag("--random-file=FILE", nothing, "accepted; the system gives random numbers"),
    _flag("--egd-file=FILE", nothing, "accepted; the system gives random numbers"),

    _refused("--no-remove-listing --dont-remove-listing", "listings are kept in the store",
        where=Where.FTP, stops=False),
    _refused("--remote-encoding=CHARSET", "a page's charset is found as a browser finds it",
        "utf-8", "utf8", where=Where.LINKS, stops=False),
    _refused("--warc-keep-log", "the log is no part of the WARC; see -o", stops=False),
    _refused("--certificate-type=TYPE", "only PEM is read; convert it with openssl x509", "pem"),
    _refused("--private-key-type=TYPE", "only PEM is read; convert it with openssl pkey", "pem"),
    _refused("--convert-file-only", "links are converted whole, by -k"),
    _refused("--strict-comments", "comments end where a browser ends them"),
    _refused("--no-passive-ftp", "only passive transfers are made", where=Where.FTP),
    _refused("--no-retr-symlinks", "no symbolic link is made in the folder", where=Where.FTP),
    _refused("--preserve-permissions", "a server does not set a file's mode", where=Where.FTP),
    _refused("--ftps-clear-data-connection", "ftps:// always encrypts the data",
        where=Where.FTP),
    _refused("--ftps-fallback-to-ftp", "ftps:// never goes on without TLS", where=Where.FTP),
)
# fmt: on

# An option of ours with the name of a flag above is reached through that flag.
_TAKEN = {name for flag in _WGETS for name in flag.long_names}
FLAGS = (
    *_WGETS,
    *(
        _option(name, is_wgets=False)
        for name in SPECS
        if name not in _NOT_FLAGS and name.replace("_", "-") not in _TAKEN
    ),
)
