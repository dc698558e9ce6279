"""Which requests count as reading, and which POSTs count as the same."""

import json
from importlib import resources

import pytest

from sitecopy.render.effects import Effect, effect_of, may_change, seems_to_read
from sitecopy.web import tokens
from sitecopy.web.posts import Post

SITE = "http://site.test"


def post(path, body):
    return Post(SITE + path, "", (body if isinstance(body, str) else json.dumps(body)).encode())


@pytest.mark.parametrize(
    ("path", "body", "effect"),
    [
        ("/graphql", {"query": "{ mutations { id } }"}, Effect.READS),
        ("/graphql", {"query": 'query A { find(text: "} mutation") { id } }'}, Effect.READS),
        ("/graphql", {"query": "# a note\nmutation { like(id: 1) }"}, Effect.CHANGES),
        ("/graphql", [{"query": "{ a }"}, {"query": "mutation M { b }"}], Effect.CHANGES),
        ("/graphql", {"operationName": "GetBooks", "extensions": {"hash": "1"}}, Effect.READS),
        ("/1/indexes/*/queries", {"requests": [{"params": "query=a"}]}, Effect.READS),
        ("/api/search", {"query": "how to delete a file"}, Effect.READS),
        ("/wp-admin/admin-ajax.php", "action=load_more_posts&n=2", Effect.READS),
        ("/wp-admin/admin-ajax.php", "action=add_to_cart&page=2", Effect.CHANGES),
        ("/api/books", {"page": 2}, Effect.READS),
        ("/api/e", {"page": "/about"}, Effect.UNKNOWN),
        ("/collect", {"page": 2}, Effect.CHANGES),
        ("/api/list", {"email": "a@b.test"}, Effect.CHANGES),
        ("/api/orders", {"item": 7}, Effect.UNKNOWN),
    ],
)
def test_the_effect_of_a_post(path, body, effect):
    assert effect_of(post(path, body)) is effect


def test_a_get_may_change_something_by_its_action_and_not_by_its_subject():
    for path in ("/log-out", "/cart/add?id=1", "/a.php?action=delete", "/?add-to-cart=3"):
        assert may_change(SITE + path), path
    for path in ("/icons/delete.svg", "/faq/how-to-delete-a-file", "/find?q=remove", "/address"):
        assert not may_change(SITE + path), path


@pytest.mark.parametrize(
    ("path", "reads"),
    [
        ("/list/3/kosz", False),
        ("/shopping-list/kosz/3", False),
        ("/kosz.php?id=3&page=1&sort=name", False),
        ("/list/polub?postId=3", False),
        ("/api/wpisy?page=2", True),
        ("/api/v2/search/books", True),
        ("/shelf/3/search?q=a", True),
        ("/api/get/3", True),
        ("/ajax.php?action=get_post&id=3", True),
    ],
)
def test_a_command_for_one_row_does_not_read_because_it_names_its_list(path, reads):
    assert seems_to_read(SITE + path) is reads
    assert (effect_of(post(path, ""), may_be_command=True) is Effect.READS) is reads


def test_a_name_ignores_order_clocks_and_secrets_but_nothing_that_selects():
    name = post("/", {"a": 1, "b": [1, 2]}).name
    assert post("/", {"b": [1, 2], "_": 1700000000000, "csrfToken": "x", "a": 1}).name == name
    others = [{"a": 1, "b": [2, 1]}, {"a": 1, "b": [1, 2], "before": 1700000000}]
    others += [{"a": 1, "b": [1, 2], "pageToken": "x"}, {"a": {"b": [1, 2]}}]
    assert name not in {post("/", other).name for other in others}


def test_the_runtime_gives_a_post_the_same_name(chromium):
    source = resources.files("sitecopy.folder.offline").joinpath("runtime/posts.js").read_text()
    bodies = [b"", b"plain text", b"\xff\x00", b"{broken", b"a=1&b=%C3%A9+x&&c&_=1700000000"]
    bodies += ['{"é😀": [1.0, 1e21, null, true, {"2": "7\\"", "1": {}}], "nonce": 3}'.encode()]
    bodies += [b"form_key=1&session_id=12&key=k&token=", b"sid=9f86d081884c7d65&nonce=&_token=a"]
    vocabulary = json.dumps({"names": tokens.NAMES, "random": tokens.RANDOM})
    code = f"const TOKENS = {vocabulary};" + source.replace("export ", "")
    code += "return postNames(url, new Uint8Array(bytes))"
    queries = ("", "?", "?a=1=2&b&_wpnonce=4f9a01bc2d&_=1700000000&nonce=7")
    sent = [Post(SITE + query, "", body) for body in bodies for query in queries]
    with chromium.new_page() as tab:
        names = [tab.evaluate(f"([url, bytes]) => {{{code}}}", [p.url, list(p.body)]) for p in sent]
    assert names == [[each.name, each.emptied_name] for each in sent]
