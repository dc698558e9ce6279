"""What a page's scripts fetch and show is weighed in an update, as a page is."""

import json

from tests.commands import crawl, gaps, headline, sitecopy, tree
from tests.origin import Answer, page

APP = """<title>App</title><main id=view></main><script>
const show = (data) => view.append(Object.assign(document.createElement("p"), {textContent: data}));
const [name, request] = location.pathname == "/get" ? ["d", {}] : ["search", {method: "POST",
    body: new URLSearchParams("q=a")}];
fetch("/api/" + name, request).then((answer) => answer.json()).then(show);
</script>"""


def data(get, post):
    answers = {"/api/d": get, "/api/search": post}
    return {path: Answer(json.dumps(text), "application/json") for path, text in answers.items()}


def words(name):
    return " ".join(f"{name}{number}" for number in range(80))


def test_an_error_in_place_of_data_spoils_no_frozen_page_and_new_data_arrives(serve, out):
    site = {"/": page("/get", "/post"), "/get": APP, "/post": APP + " "}
    origin = serve(site | data(words("got"), words("posted")))
    crawl(origin.url(), out, render="auto", posts="reads", freeze="get$")
    origin.routes |= data("Quota exceeded", "Quota exceeded")
    sitecopy("update", out, code=8)
    files = b"".join(tree(out).values())
    assert (b"got79" in files, b"posted79" in files, b"Quota" in files) == (True, True, False)
    assert gaps(out)["content-lost"]["count"] == 3

    origin.routes |= data(words("fresh"), words("other"))
    sitecopy("update", out)
    assert b"fresh79" in tree(out)[f"{origin.directory}/get.html"]
    assert b"other79" in b"".join(tree(out).values())
    assert list(gaps(out)) == ["frozen"], headline(out)
