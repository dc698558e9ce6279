"""A catalogue whose list has thousands of views, for the tests that run the real command."""

from urllib.parse import parse_qsl

from tests.scope.test_yields import CHANCE, framed, link, prose

ITEMS = 30


def catalogue(asked):
    path, _, query = asked.target.partition("?")
    if path.startswith("/item/"):
        return framed(f"<p>{prose(int(path[6:]))}</p>", CHANCE["saying"]())
    if path != "/":
        return None
    chosen = dict(parse_qsl(query))
    tools = "".join(link("/", name, **chosen | {name: "on"}) for name in "abcdefgh")
    rows = "".join(f"<p>{link(f'/item/{n}', prose(n, 3))}" for n in range(len(chosen), ITEMS))
    return framed(rows + tools, CHANCE["saying"]())


def lacking(files):
    text = b"".join(body for name, body in files.items() if name.endswith(".html")).decode()
    return [n for n in range(ITEMS) if prose(n) not in text]
