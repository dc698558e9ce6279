"""Listings as servers send them."""

import random

import pytest

from sitecopy.web.ftp_entries import FtpEntry, Listing, read_list, read_mlsd

# A file's line and a directory's, up to the name.
FORMS = {
    "vsftpd": (
        "-rw-r--r--    1 0        0     7 Jan 03  2018 ",
        "drwxr-xr-x 2 0 0 4096 Feb 29 09:05 ",
    ),
    "special bits": ("-rwSr-Sr-T+ 1 a b 7 Jan  3 12:00 ", "drwxrwsrwt. 2 a b 7 Dec 31  1969 "),
    "no group": ("-r--r--r--   1 ftp 7 May  1  1999 ", "dr-xr-xr-x@  2 ftp 512 May  1 1:02 "),
    "spaced owner": (
        "-rw-r--r-- 1 A B Domain Users 7 Jan 3 12:00 ",
        "d---------1000 a b 0 Jan 3 12:00 ",
    ),
    "year on the left": ("-rw-r--r-- 1 a b 7 Jan 03 2018  ", "drwxr-xr-x 1 a b 7 Jan 03 2018  "),
    "seconds": (
        "-rw-r--r-- 1 a b 7 Jan  3 12:00:01 2018 ",
        "drwxr-xr-x 1 a b 7 Jan  3 12:00:01 2018 ",
    ),
    "iso": (
        "-rw-r--r-- 1 a b 1.5K 2018-01-03 12:00 ",
        "drwxr-xr-x 1 a b 7 2018-01-03 12:00:01.5 +0100 ",
    ),
    "day first": ("-rw-r--r-- 1 a b 7  3. Mär 12:00 ", "drwxr-xr-x 1 a b 7 3 févr.  2018 "),
    "russian": ("-rw-r--r-- 1 a b 7 янв  3 12:00 ", "drwxr-xr-x 1 a b 7 сент.  3  2018 "),
    "japanese": ("-rw-r--r-- 1 a b 7  1月  3日 12:00 ", "drwxr-xr-x 1 a b 7 12月 13  2018年 "),
    "netware": ("- [RWCEAFMS] ann    7 Jan 03 12:00 ", "d [R----F--] ann  512 Jan 03  2018 "),
    "netpresenz": (
        "-------r--   326  1391972  1392298 Nov 22  1995 ",
        "drwxrwxr-x   folder   2 May 10  1996 ",
    ),
    "iis": ("06-07-22  12:55PM           7 ", "06-07-2022  01:55AM       <DIR>          "),
    "dos": ("2022/06/07  13:55    1,234,567 ", "07.06.2022  01:55 PM    <DIR>          "),
    "eplf": ("+i8388621.48594,m825718503,r,s280,\t", "+i8388621.50690,m824255907,/,\t"),
    "mlsd": ("size=7;Type=file;UNIX.owner=a; ", "modify=20180103120000;TYPE=Dir; "),
}
PIECES = (
    *("a", "é", "à", "х", "日", " ", "  ", ".", ";1", "=", " -> ", "\t", "\\", "<DIR>", "total 4"),
    *("2018", " 7 Jan 03  2018 ", "12:00", "type=dir; ", "\x0b", "\x1c"),
)


def sent(*lines, end="\r\n"):
    return "".join(line + end for line in lines).encode().decode("latin-1")


@pytest.mark.parametrize("form", FORMS)
def test_any_name_comes_back_as_it_is(form):
    chance = random.Random(form)
    for _ in range(300):
        name = "".join(chance.choices(PIECES, k=chance.randint(1, 5)))
        is_directory = chance.random() < 0.5
        text = sent(FORMS[form][is_directory] + name, end=chance.choice(("\n", "\r\n", "\r\r\n")))
        expected = Listing((FtpEntry(sent(name, end=""), is_directory),))
        assert (read_mlsd if form == "mlsd" else read_list)(text) == expected, text


def test_no_column_is_taken_for_the_date():
    chance = random.Random(0)
    for _ in range(3000):
        owners = chance.choices(("0", "12", "1000", "2018", "ftp", "www-data"), k=2)
        size = chance.choice(("0", "7", "31", "2018", "4096"))
        date = chance.choice(("Jan  3  2018", "Mai 13 12:00", "3 Jan 12:00", "2018-01-03 12:00"))
        name = chance.choice(("a", "2018 report", "12 b", "May 2018 notes"))
        line = " ".join(("-rw-r--r--", "1", *owners, size, date, name))
        assert read_list(sent(line)).entries == (FtpEntry(name),), line


def test_no_damaged_line_goes_unnoticed():
    chance, starts = random.Random(0), [start for pair in FORMS.values() for start in pair]
    for _ in range(3000):
        line = list(chance.choice(starts) + "name.txt")
        for _ in range(chance.randint(1, 4)):
            line[chance.randrange(len(line))] = chance.choice(("", " ", "/", "9", "?", "\0"))
        listing = read_list(sent("".join(line)))
        assert len(listing.entries) + len(listing.unread) == 1, line
        assert all(entry.name and "/" not in entry.name for entry in listing.entries)


def test_links_padding_and_paths():
    file = FORMS["vsftpd"][0]
    link = "lrwxrwxrwx 1 a b 7 Jan 03  2018 now -> ../v1/"
    text = sent("total 12", "insgesamt 1,5M", "", link, f"{file}/pub/a", f"{file}b/", f"{file} c")
    entries = (FtpEntry("now", target="../v1/"), FtpEntry("a"), FtpEntry("b", True), FtpEntry(" c"))
    assert read_list(text) == Listing(entries)
    assert read_list(sent(f"{file}   a", f"{file}    b")).entries == (FtpEntry("a"), FtpEntry(" b"))


def test_mlsd_names_the_directory_itself_in_any_way():
    text = sent("type=cdir; /pub", "type=pdir; /", "type=OS.unix=slink:.; self", " bare")
    entries = (
        FtpEntry(".", True),
        FtpEntry("..", True),
        FtpEntry("self", target="."),
        FtpEntry("bare"),
    )
    assert read_mlsd(text) == Listing(entries)


def test_vms():
    text = sent(
        "Directory DISK$A:[PUB]",
        "",
        "SUB.DIR;1        1/9   5-MAR-1993 18:09:01  [SYSTEM]  (RWE,RWE,RE,RE)",
        "A_VERY_LONG_NAME_ON_ITS_OWN_LINE.TXT;12",
        "               213/216  29-JAN-1996 03:33:12  [ANN]  (RWED,RWED,,)",
        "Total of 2 files, 214/225 blocks.",
    )
    entries = (FtpEntry("SUB", True), FtpEntry("A_VERY_LONG_NAME_ON_ITS_OWN_LINE.TXT"))
    assert read_list(text) == Listing(entries)


@pytest.mark.parametrize(
    "line",
    [
        "-????????? ? ? ? ? ? lost",
        "ls: x: Permission denied",
        "report.txt 1234",
        "README 12",
        FORMS["vsftpd"][0] + "../../etc",
        FORMS["vsftpd"][0] + "x" * 9000,
    ],
    ids=range(6),
)
def test_what_gives_no_name_is_kept(line):
    listing = read_list(sent(FORMS["vsftpd"][0] + "a", line))
    assert listing.entries == (FtpEntry("a"),)
    assert [unread[:99] for unread in listing.unread] == [line[:99]]
