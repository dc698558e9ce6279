"""One FTP session, on aioftp, with replies and transfers as real servers have them."""

from __future__ import annotations

import asyncio
import re
import ssl
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import aioftp
from aioftp.common import Code, SSLSessionBoundContext, StreamIO

from sitecopy.errors import Exit, FetchError
from sitecopy.web import limits, servers
from sitecopy.web.access.credentials import Login
from sitecopy.web.ftp_entries import Listing, read_list, read_mlsd

_BUSY = re.compile(
    r"too many (?!fail|log|bad|inv)|max(imum|\.)? .*(user|client|connection|session|login(?! att))"
    r"|(user|client|connection|session)s? limit|simultaneous|concurrent|try (again )?later",
    re.IGNORECASE,
)
_NO_FILES = re.compile(r"no files|(directory|folder) is empty", re.IGNORECASE)
_PASSIVE_PORT = re.compile(r"(?:\d+, *){4}(\d+), *(\d+)")


class FtpRefusal(Exception):
    """A reply other than the one hoped for. The message is its code and text."""

    def __init__(self, code: str, lines: Sequence[str]) -> None:
        text = " ".join(line[1:] for line in lines[-3:])[:200]
        super().__init__(f"{code} {text.encode('latin-1').decode(errors='replace')}".strip())
        self.code = code

    @property
    def ends_session(self) -> bool:
        return self.code == "421" or str(self).startswith("500 OOPS")  # the second is vsftpd's

    @property
    def lacks_port(self) -> bool:
        """For a transfer. A server may have fewer of those than sessions."""
        return self.code == "425" or (self.ends_session and "bind" in str(self))

    @property
    def is_busy(self) -> bool:
        """Whether it tells of a limit. ProFTPD and IIS use a wrong password's code for that."""
        return (
            self.code == "421"
            or self.lacks_port
            or (self.code == "530" and bool(_BUSY.search(str(self))))
        )


class Unreadable(Exception):
    """The directory is there, and the server will not list it."""


class FtpClient(aioftp.Client):
    """Raises FtpRefusal for a reply, OSError for the network, and ValueError for nonsense.

    Paths are a URL's, unescaped, with Latin-1 to carry their bytes whatever their charset.
    """

    def __init__(self, *, timeout: float, connect_timeout: float) -> None:
        """0 is no limit. Without a `connect_timeout`, `timeout` holds for that too."""
        super().__init__(
            socket_timeout=timeout or None,
            connection_timeout=connect_timeout or timeout or None,
            encoding="latin-1",
        )
        self._home = ""
        self._is_at_home = True
        self._tls: ssl.SSLContext | None = None
        self._name = ""
        self._passive = ["PASV", "EPSV"]
        self._has_mlsd = True
        self._knows_flag = False
        self._data: StreamIO | None = None
        self._early_end: list[str] | None = None
        self._is_connected = False
        self.peer = servers.UNKNOWN
        """Of the control connection. Transfers go to its address, and resume its TLS session."""

    async def open(
        self,
        addresses: Sequence[str],
        port: int,
        name: str,
        tls: ssl.SSLContext | None,
        *,
        is_implicit: bool,
    ) -> None:
        """Connect to the first address that answers. TLS checks the certificate for `name`."""
        self._tls, self._name = tls, name
        for address in addresses:
            try:
                await aioftp.BaseClient.connect(self, address, port)
                break
            except OSError:
                if address == addresses[-1]:
                    raise
        self._is_connected = True
        if ":" in self.server_host:
            self._passive.reverse()
        if not is_implicit:
            await self.command(None, "2xx", "1xx")
        if tls and not is_implicit and await self.ask("AUTH TLS") is None:
            raise FetchError("the FTP server does not offer TLS", Exit.NETWORK)
        if tls:
            async with asyncio.timeout(self.connection_timeout):
                await self.stream.writer.start_tls(tls, server_hostname=name)
        self.peer = servers.at_end_of(self.stream.writer.transport)
        if is_implicit:
            await self.command(None, "2xx", "1xx")

    async def log_in(self, login: Login) -> None:
        user, password = (part.encode(errors="surrogateescape").decode("latin-1") for part in login)
        await self.login(user, password)
        if self._tls:
            await self.ask("PBSZ 0")
            await self.command("PROT P", "2xx")
        await self.ask("TYPE I")
        home = re.search(r'"((?:[^"]|"")*)"', await self.ask("PWD") or "")
        self._home = home[1].replace('""', '"').rstrip("/") if home else ""

    def close(self) -> None:
        """At once: an orderly end of TLS would keep the sockets until the server answers."""
        self._close_data()
        if self._is_connected:
            self._is_connected = False
            _abort(self.stream)

    async def parse_response(self) -> tuple[Code, list[str]]:
        """Any line may stand inside a reply, also one that begins with a number (RFC 959, 4.2)."""
        lines: list[str] = []
        code = ""
        for _ in range(limits.HEADER_COUNT):
            if not (data := await self.stream.readline()):
                raise ConnectionResetError
            line = data.decode("latin-1").rstrip("\r\n")
            if not code and re.match(r"[1-5]\d\d", line):
                code = line[:3]
            if code:
                lines.append(line[3:] if line.startswith(code) else f" {line}")
                if line.startswith(code) and line[3:4] != "-":
                    return Code(code), lines
        raise ValueError("the reply has no end")

    def check_codes(
        self, expected_codes: Code | tuple[Code, ...], received_code: Code, info: list[str]
    ) -> None:
        if not any(map(received_code.matches, expected_codes)):
            raise FtpRefusal(received_code, info)

    async def ask(self, command: str) -> str | None:
        """The server's answer, or None if it says no for good."""
        try:
            _, lines = await self.command(command, "2xx", "1xx")
        except FtpRefusal as refusal:
            if refusal.code < "500" or refusal.ends_session:
                raise
            return None
        return lines[-1][1:].strip(" ")

    async def enter(self, directory: str) -> bool:
        """False if there is no such directory."""
        if directory == "/" and self._is_at_home:
            return True  # some servers refuse a CWD to where a session begins
        self._is_at_home = False
        if self._home[:1] in ("", "/"):
            steps = [(self._home + directory).removesuffix("/") or "/"]
        else:  # a system such as VMS, whose paths have a syntax of their own
            steps = [self._home, *filter(None, directory.split("/"))]
        for step in steps:
            if await self.ask(f"CWD {step}") is None:
                return False
        return True

    async def locate(self, path: str) -> str | None:
        """What commands call this file. None if its directory is known to be missing."""
        if self._home[:1] in ("", "/"):
            return self._home + path
        directory, _, name = path.rpartition("/")
        return name if await self.enter(directory) else None

    async def listing(self) -> Listing:
        """Of the directory that was entered, with hidden files."""
        if self._has_mlsd:
            if listing := await self._try_listing("MLSD"):
                return listing
            self._has_mlsd = False
        # A server that takes the flag for a name refuses it, finds nothing, or lists that file.
        listing = await self._try_listing("LIST -a")
        if not (listing and listing.entries and self._knows_flag):
            plain = await self._try_listing("LIST")
            if listing is None or not _names(plain) <= _names(listing):
                listing = plain
            else:
                self._knows_flag |= bool(_names(plain) - {"-a"})
        if listing is None:
            raise Unreadable
        return listing

    async def _try_listing(self, command: str) -> Listing | None:
        text = bytearray()
        try:
            await self.begin(command)
            while chunk := await self.read(1 << 16):
                text += chunk
                if len(text) > limits.DOCUMENT_SIZE:
                    raise FetchError("the directory listing seems endless", Exit.PROTOCOL)
            last_word = await self.finish()
        except FtpRefusal as refusal:
            if _NO_FILES.search(str(refusal)):
                return Listing()
            if refusal.code < "500" or refusal.ends_session or refusal.code[:2] in ("52", "53"):
                raise
            return None
        # vsftpd and Pure-FTPd own up to these only in the words of a good reply.
        if "failed to open" in last_word:
            raise Unreadable
        read = read_mlsd if command == "MLSD" else read_list
        listing = await asyncio.to_thread(read, text.decode("latin-1"))
        if cut := re.search(r"(?i)output truncated.*", last_word):
            return replace(listing, unread=(*listing.unread, cut[0]))
        return listing

    async def begin(self, command: str, offset: int = 0) -> int:
        """Start a transfer. Gives the offset that it starts at: 0 if the server cannot resume."""
        self._data = data = await self._dial()
        handshake = None
        try:
            if offset:
                code, _ = await self.command(f"REST {offset}", ("350", "5xx"))
                offset = offset if code == "350" else 0
            await self.command(command)
            # Some servers shake hands before they reply, and some only after.
            handshake = asyncio.create_task(self._secure(data))
            code, lines = await self.command(None, ("1xx", "2xx"))
            self._early_end = lines if code.matches("2xx") else None
            await handshake
        except BaseException:
            if handshake:
                handshake.cancel()
                handshake.add_done_callback(lambda task: task.cancelled() or task.exception())
            self._close_data()
            raise
        return offset

    async def read(self, most: int) -> bytes:
        assert self._data
        return await self._data.read(most)

    async def finish(self) -> str:
        """After the last byte. Gives the words with which the server confirms the transfer."""
        assert self._data
        self._data.close()  # in order, which vsftpd can insist on
        try:
            return "\n".join(self._early_end or (await self.command(None, "2xx", "1xx"))[1])
        finally:
            self._close_data()

    async def _dial(self) -> StreamIO:
        """PASV comes first, since more firewalls know it. The other is tried if it fails."""
        try:
            return await self._dial_by(self._passive[0])
        except (FtpRefusal, OSError, ValueError) as error:
            if isinstance(error, FtpRefusal) and (error.ends_session or error.is_busy):
                raise
            with suppress(FtpRefusal):
                data = await self._dial_by(self._passive[1])
                self._passive.reverse()
                return data
            raise

    async def _dial_by(self, command: str) -> StreamIO:
        answer = " ".join((await self.command(command, "2xx"))[1])
        if match := _PASSIVE_PORT.search(answer):
            port = int(match[1]) * 256 + int(match[2])
        else:
            port = self.parse_epsv_response(answer)[1]
        if not 0 < port < 1 << 16:
            raise ValueError("no such port")
        # The address that a server names is ignored: it could be anyone's (RFC 2577).
        async with asyncio.timeout(self.connection_timeout):
            reader, writer = await asyncio.open_connection(self.server_host, port, limit=1 << 19)
        return StreamIO(reader, writer, timeout=self.socket_timeout)

    async def _secure(self, data: StreamIO) -> None:
        """With the control connection's TLS session, by which a server knows that it is us."""
        if self._tls:
            session = self.stream.writer.get_extra_info("ssl_object").session
            context = SSLSessionBoundContext(ssl.PROTOCOL_TLS_CLIENT, self._tls, session)
            async with asyncio.timeout(self.connection_timeout):
                await data.writer.start_tls(context, server_hostname=self._name)

    def _close_data(self) -> None:
        if self._data:
            _abort(self._data)
            self._data = None


def _names(listing: Listing | None) -> set[str]:
    return {entry.name for entry in listing.entries} if listing else set()


def _abort(stream: StreamIO) -> None:
    if not stream.writer.is_closing():
        stream.writer.transport.abort()
