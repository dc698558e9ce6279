"""What one page is spared because others are like it, and the pages that only seem to be."""

import json
import re

from tests.commands import crawl, crawl_command, gaps, run
from tests.origin import Answer, page

TEXT = "<!doctype html><meta charset=utf-8><p>" + "Words that make this an ordinary page. " * 8
WIPE = "if (window['loc' + 'ation'].protocol == 'file:') document.body.textContent = ''"
# A link that only the browser finds is followed once the page that has it is done with.
LATER = """for (const each of document.querySelectorAll('i[title]'))
    each.append(Object.assign(document.createElement('a'), {href: each.title}));"""


def later(*targets):
    return "".join(f"<i title={target}></i>" for target in targets)


def script(code):
    return Answer(code, "text/javascript")


def rendered(output):
    return dict(re.findall(r"(?<!not )rendered http://[^/]+(\S+) \((.*)\)", output))


def test_a_page_is_tried_from_disk_only_for_what_is_new_in_it(serve, out):
    shared = f"""{LATER}
        if (document.querySelector('.map')) {{ {WIPE} }}
        if (document.title.startsWith('add') && window['loc' + 'ation'].protocol != 'file:')
            document.body.append('news '.repeat(9));
        if (document.title.startsWith('own'))
            document.head.append(
                Object.assign(document.createElement('script'), {{src: document.title + '.js'}}));
    """
    odd = {"hook": "<div class=map></div>", "words": "<title>add</title>"}
    odd["code"] = "<title>own-code</title>"
    site = {"/": page(*(f"{name}/first" for name in odd))}
    for name, markup in odd.items():  # a family each, so that one's failure does not warn another
        frame = f"{TEXT}<script defer src=shared.js></script>"
        site |= {
            f"/{name}/shared.js": script(shared),
            f"/{name}/own-text.js": script("self.parts = ['text']"),
            f"/{name}/own-more.js": script("self.parts = ['more']"),
            f"/{name}/own-code.js": script(WIPE),
            f"/{name}/first": f"{frame}<title>own-text</title>{later('like')}",
            f"/{name}/like": f"{frame}<title>own-more</title>{later('odd')}",
            f"/{name}/odd": frame + markup,
        }
    origin = serve(site)
    done = crawl(origin.url(), out, render="always", interact=False, script_links=False)
    choices = rendered(done.output)
    for name in odd:
        assert choices[f"/{name}/first"] == "live"
        assert choices[f"/{name}/like"] == "live, as pages like it"
        assert choices[f"/{name}/odd"].startswith("frozen")
    assert len(gaps(out)["frozen"]["examples"]) == len(odd)


def split_site(name, odd_parts, odd_markup=""):
    """Each page's loader fetches a script file for that page alone, as webpack's does."""
    parts = ["self.part = {src: 'data:,text'}"] * 3 + odd_parts
    hashes = ",".join(f'{n}:"h"' for n in range(len(parts)))
    loader = f"""self.webpackChunk=[];const r={{}};r.p="/{name}/";
        r.u=e=>"parts/"+e+"."+{{{hashes}}}[e]+".js";
        self.chart = () => fetch('own' + document.title);
        for (const each of document.body.children) if (each.className) chart();
        document.head.append(
            Object.assign(document.createElement('script'), {{src: r.p + r.u(document.title)}}))"""
    site = {f"/{name}/loader.js": script(loader)}
    for n, code in enumerate(parts):
        markup = f"<title>{n}</title><a href={min(n + 1, len(parts) - 1)}></a>"
        markup += odd_markup if n >= 3 else ""
        site[f"/{name}/{n}"] = f"{TEXT}{n}</p>{markup}<script src=loader.js></script>"
        site[f"/{name}/parts/{n}.h.js"] = script(f"'/{name}/{n}'; {code}")
        site[f"/{name}/own{n}"] = Answer(f"own {n}", "text/plain")
    return site


def test_auto_finds_the_pages_of_a_template_that_fetch_their_own_data(serve, out):
    site = {"/": page("text/0", "image/0", "code/0", "class/0")}
    site |= split_site("text", ["self.part = 'more text'"])
    site |= split_site("image", [""])  # its part does not name the page
    site["/image/parts/3.h.js"] = script("new Image().src = 'own' + document.title")
    site |= split_site("code", ["chart()"] * 2)
    site |= split_site("class", [""] * 2, "<div class=chart></div>")
    origin = serve(site)
    pages = rendered(crawl(origin.url(), out, render="auto", interact=False).output)
    wanted = {"/image/own3", "/code/own3", "/code/own4", "/class/own3", "/class/own4"}
    assert {target for target in origin.targets() if "/own" in target} == wanted
    assert sum(target.startswith("/text/") for target in pages) == 2


def test_the_data_in_a_page_that_is_not_rendered_is_no_script_that_it_lacks(serve, out):
    data = json.dumps({"@type": "Article", "url": "https://elsewhere.invalid/article"})
    frame = f"{TEXT}<script>1</script><script type=application/ld+json>{data}</script>"
    origin = serve({"/": f"{frame}<a href=like>like</a>", "/like": frame})
    assert rendered(crawl(origin.url(), out, render="auto").output).keys() == {"/"}
    assert not gaps(out)


def test_auto_tries_a_control_that_showed_links_on_another_page_that_has_it(serve, out):
    menu = f"""{LATER} addEventListener('click', ({{target}}) => target.value && target.after(
        Object.assign(document.createElement('a'), {{href: 'behind' + target.value}})))"""
    frame = f"{TEXT}<script defer src=menu.js></script>"
    button = "<button value={}>Menu</button>".format
    site = {"/menu.js": script(menu), "/behind1": page("second"), "/behind2": page()}
    site["/"] = frame + button(1) + "<a href=bare>bare</a>"
    site["/bare"] = f"{frame}bare"
    site["/second"] = frame + button(2)
    origin = serve(site)
    crawl(origin.url(), out, render="auto", script_links=False)
    assert origin.asked("/behind2")


def test_a_tab_that_is_used_again_has_nothing_of_the_last_page(serve, out):
    code = f"""{LATER}
        fetch(['/had', sessionStorage.length, window.name].join('-'));
        sessionStorage.seen = window.name = 'before';
        addEventListener('pagehide', () => fetch('/le' + 'aving', {{keepalive: true}}));
        document.head.appendChild(Object.assign(document.createElement('link'),
            {{rel: 'prefetch', href: 'for-' + document.title}}));"""
    frame = f"{TEXT}<script defer src=code.js></script>"
    site = {"/code.js": script(code), "/": frame + later("a", "b")}
    site |= {f"/{name}": f"{frame}<title>{name}</title>" for name in "ab"}
    origin = serve(site)
    limit = "PLAYWRIGHT_MAX_PAGES_PER_CONTEXT=1"
    done = run(
        [*crawl_command(origin.url(), out, render="always", script_links=False), "-s", limit]
    )
    assert rendered(done.output).keys() == {"/", "/a", "/b"}
    assert {t for t in origin.targets() if re.match("/had|/leaving", t)} == {"/had-0-"}
    assert origin.asked("/for-a")
    assert origin.asked("/for-b")


def test_a_page_that_works_in_slices_has_not_settled(serve, out):
    code = """const {port1, port2} = new MessageChannel(), end = performance.now() + 1200;
        port1.onmessage = () => performance.now() < end ? port2.postMessage(0) : fetch('late');
        port2.postMessage(0)"""
    origin = serve({"/": f"{TEXT}<script>{code}</script>", "/late": Answer("", "text/plain")})
    crawl(origin.url(), out, render="always", interact=False, script_links=False)
    assert origin.asked("/late")


def test_work_that_a_page_leaves_for_an_idle_moment_is_waited_for(serve, out):
    code = """cancelIdleCallback(requestIdleCallback(() => fetch('cancelled')));
        requestIdleCallback((moment) => moment.timeRemaining() >= 0 && fetch('late'));
        (function forEver() { requestIdleCallback(forEver) })()"""
    origin = serve({"/": f"{TEXT}<script>{code}</script>", "/late": Answer("", "text/plain")})
    done = crawl(origin.url(), out, render="always", interact=False, script_links=False)
    assert origin.asked("/late") and not origin.asked("/cancelled")
    assert "timed out" not in done.output
