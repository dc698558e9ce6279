"""Small sites with the markup and the URLs of the software that the shipped profiles know."""

import json
from urllib.parse import quote

from tests.origin import PNG, Answer, page

WORDPRESS = '<meta name="generator" content="WordPress 6.1" />'
MEDIAWIKI = '<meta name="generator" content="MediaWiki 1.39.7"/>'


def any_page(asked):
    """As a CMS does, it answers whatever is asked, but for what is only guessed at."""
    is_guess = any(word in asked.target for word in ("robots.txt", "sitemap", "hideredirects"))
    return None if is_guess else page(text=f"The page at {asked.target}")


def sitemap(*targets):
    entries = "".join(f"<url><loc>{target}</loc></url>" for target in targets)
    return Answer(f"<urlset>{entries}</urlset>", "application/xml")


def blog():
    """Its first clutter is on the front page, and more is two links away."""
    return {
        "/": WORDPRESS + page("/first/", "/wp-login.php", "/xmlrpc.php?rsd"),
        "/first/": WORDPRESS + page("/second/", "/first/?replytocom=7#respond"),
        "/second/": WORDPRESS + page("/second/?replytocom=8", "/second/?share=twitter"),
        "/wp-sitemap.xml": sitemap("/unlinked/"),
    }


def wiki(script="/w/", articles="/wiki/", special="Special"):
    """Its list of pages comes in two parts, and names a page that nothing links to."""
    api, index = f"{script}api.php?action=query", f"{script}index.php?title="
    pages = f"{api}&generator=allpages&gapnamespace=0&gaplimit=500&prop=info&inprop=url&format=json"
    special = quote(special)
    skin = (
        f'{MEDIAWIKI}<link rel="EditURI" href="{script}api.php?action=rsd"/>'
        '<form><input type="hidden" name="title" value="Talk:Tide"></form>'
        f'<li id="t-specialpages"><a href="{articles}{special}:SpecialPages">All</a></li>'
    )
    main = page(
        f"{articles}Talk:Tide",
        f"{articles}History_of_edit_actions",
        f"{index}Main&amp;action=edit",
        f"{index}Main&amp;action=history",
        f"{index}Main&amp;oldid=3",
        f"{index}{special}:UserLogin&amp;returnto=Main",
        f"{index}{special}:UserLogin&amp;returnto={special}:Categories",
        f"{index}Category:Ports&amp;pagefrom=M",
    )
    original = f'<div class="fullImageLink" id="file"><a href="{script}images/a.png">a</a></div>'

    def data(value):
        return Answer(json.dumps(value, separators=(",", ":")), "application/json")

    return {
        f"{articles}Main": skin + main,
        f"{articles}File:A.png": Answer(skin + original, "text/html"),
        f"{script}images/a.png": PNG,
        f"{api}&meta=siteinfo&siprop=namespaces&format=json": data([{"id": -1}, {"id": 0}]),
        pages: data({"gapcontinue": "É&t", "fullurl": f"{articles}File:A.png"}),
        f"{pages}&gapcontinue=%C3%89%26t": data({"fullurl": f"{articles}Orphan"}),
    }
