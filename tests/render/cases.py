"""Small sites whose content comes from scripts. Each page shows "worked" once it has."""

# ruff: noqa: E501

from dataclasses import dataclass, field

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><rect width="9" height="9"/></svg>'
SHOW = "<p id=out>waiting</p><script>show = text => { out.textContent = text }</script>"
WASM = bytes.fromhex("0061736d010000000105016000017f03020100070501016600000a06010400412a0b")


@dataclass(frozen=True)
class Case:
    markup: str
    files: dict = field(default_factory=dict)
    """By name, beside the page. A tuple is a redirect."""
    images: int = 0

    @property
    def page(self):
        return f"<!doctype html><meta charset=utf-8><title>case</title><body>{SHOW}{self.markup}"


LIVE = {
    "module-graph": Case(
        "<script type=module>import {a} from './a.js'; import('./l' + 'azy.js').then(m => show(a() + m.end))</script>",
        {
            "a.js": "import {b} from './b.js'; export const w = 'wo'; export function a() { return b() }",
            "b.js": "import {w} from './a.js'; export const b = () => w + 'rk'",
            "lazy.js": "import {w} from './a.js'; export const end = w && 'ed'",
        },
    ),
    "import-map": Case(
        """<script type=importmap>{"imports": {"x": "./x.js?v=2", "lib/": "./parts/"}}</script>
        <script type=module>import x from 'x'; import y from 'lib/y.js'; show(x + y)</script>""",
        {"x.js?v=2": "export default 'wor'", "parts/y.js": "export default 'ked'"},
    ),
    "module-order": Case(
        "<script type=module src=m.js></script><script defer src=d.js></script>",
        {
            "m.js": "import data from './d.json' with {type: 'json'}; window.a = data.a;"
            "addEventListener('DOMContentLoaded', () => addEventListener('load', () => show(window.b)))",
            "d.json": '{"a": "wor"}',
            "d.js": "window.b = a + 'ked'",
        },
    ),
    "redirected-module": Case(
        "<script type=module src=latest.js></script>",
        {
            "latest.js": ("v2/main.js",),
            "v2/main.js": "import w from './w.js'; show(w + await (await fetch(new URL('e' + '.txt', import.meta.url))).text())",
            "v2/w.js": "export default 'work'",
            "v2/e.txt": "ed",
        },
    ),
    "fetch": Case(
        """<script>Promise.all([fetch('api' + '?q=1&_=' + Date.now()), fetch('no' + 'ne')])
        .then(async ([a, b]) => show(b.status == 404 && a.url.startsWith('http') && (await a.json()).w))</script>""",
        {"api?q=1": '{"w": "worked"}'},
    ),
    "xhr": Case(
        """<script>const s = new XMLHttpRequest; s.open('GET', 'a' + '.txt', false); s.send();
        const x = new XMLHttpRequest; x.open('GET', 'b' + '.xml');
        x.onload = () => show(x.status == 200 && s.responseText + x.responseXML.firstChild.textContent);
        x.send()</script>""",
        {"a.txt": "wor", "b.xml": "<b>ked</b>"},
    ),
    "wasm": Case(
        """<script>WebAssembly.instantiateStreaming(fetch("m" + ".wasm"))
        .then(({instance}) => show(instance.exports.f() == 42 && 'worked'))</script>""",
        {"m.wasm": WASM},
    ),
    "chunk": Case(
        "<script src=js/loader.js></script>",
        {
            "js/loader.js": "const s = document.createElement('script'); s.crossOrigin = 'anonymous';"
            "s.src = document.currentScript.src.replace(/[^/]+$/, '') + 7 + '.js?h=1'; document.head.append(s)",
            "js/7.js?h=1": "show(location.pathname == '/chunk/' && 'worked')",
        },
    ),
    "base": Case(
        """<base href="/base/app/"><script>document.body.append(
        Object.assign(document.createElement('script'), {src: 'li' + 'b.js'}))</script>""",
        {"app/lib.js": "show('worked')"},
    ),
    "written": Case(
        """<script>const here = location.pathname;
        document.write('<scr' + 'ipt src="' + here + 'w.js"></scr' + 'ipt>')</script><script>show(w)</script>""",
        {"w.js": "var w = 'worked'"},
    ),
    "built-urls": Case(
        """<div id=box></div><script>const at = name => location.origin + location.pathname + name;
        box.innerHTML = `<img src="${at('i.svg?n=1&amp;m=2')}">`;
        box.appendChild(new Image).srcset = at('i.svg?n=2') + ' 1x, ' + at('i.svg?n=3') + ' 2x';
        box.appendChild(new Image).setAttribute('src', at('i.svg?n=4'));
        box.append(new DOMParser().parseFromString(`<img src="${at('i.svg?n=5')}">`, 'text/html').body.firstChild);
        box.style.backgroundImage = `url(${at('i.svg?n=6')})`;
        const link = document.createElement('link'); link.href = at('s.css'); link.rel = 'stylesheet';
        link.onload = () => show(getComputedStyle(out).getPropertyValue('--w')); document.head.append(link)</script>""",
        {"i.svg?n=1&m=2": SVG, "s.css": "p{--w:worked}"}
        | {f"i.svg?n={n}": SVG for n in range(2, 7)},
        images=4,
    ),
    "worker": Case(
        """<script>const w = new Worker('js/w.js'); w.onmessage = e => show(e.data); w.postMessage('wo')</script>""",
        {
            "js/w.js": "importScripts('lib.js'); onmessage = async e => postMessage(e.data + r + await (await fetch('e' + '.txt')).text())",
            "js/lib.js": "var r = 'rk'",
            "js/e.txt": "ed",
        },
    ),
    "module-worker": Case(
        """<script type=module>const w = new Worker(new URL('./w.js', import.meta.url), {type: 'module'});
        w.onmessage = e => show(e.data); w.postMessage('wor')</script>""",
        {
            "w.js": "import k from './k.js'; onmessage = e => postMessage(e.data + k)",
            "k.js": "export default 'ked'",
        },
    ),
    "late": Case(
        "<script>setTimeout(async () => show(await (await fetch('t' + '.txt')).text()), 3000)</script>",
        {"t.txt": "worked"},
    ),
    "history": Case(
        """<script>history.replaceState({n: 1}, '', 'deep/route?x=1');
        fetch('../' + 't.txt').then(r => r.text()).then(text =>
        show(history.state.n == 1 && location.pathname + location.search == '/history/deep/route?x=1' && text))</script>""",
        {"t.txt": "worked"},
    ),
}

# It reaches the real location in a way that adapting cannot follow, so only its DOM can be kept.
FROZEN = Case(
    """<div id=host></div><input id=field><script>
    if (window['loc' + 'ation'].protocol == 'http:') {
      fetch('word' + '.txt').then(answer => answer.text()).then(show);
      const root = host.attachShadow({mode: 'closed'});
      root.innerHTML = '<a href="in' + 'ner.html">shadowed</a>';
      document.head.appendChild(document.createElement('style')).sheet.insertRule('#out{color:rgb(1,2,3)}');
      field.value = 'typed';
      document.body.insertAdjacentHTML('beforeend', '<p>once</p><img src="i' + '.svg">');
    }</script>""",
    {"word.txt": "worked", "inner.html": "<p>inner", "i.svg": SVG},
    images=1,
)

ROUTER = Case(
    """<a href="#/one">to one</a><main id=view></main><a id=link>link</a>
    <button id=assign onclick="location = next">assign</button>
    <button id=push onclick="history.pushState({}, '', next)">push</button>
    <div style="height:3000px"></div><p id=end>end</p><script>
    const get = async name => (await fetch(`parts/${name}.txt`)).text();
    const next = location.origin + location.pathname + 'next?id=' + link.id.length;
    link.href = next;
    onhashchange = async () => { view.innerHTML = await get(location.hash.slice(2)) };
    new IntersectionObserver(async ([{isIntersecting}]) => {
      if (isIntersecting) end.textContent = await get(end.id);
    }).observe(end)</script>""",
    {
        "parts/one.txt": '<a href="#/two">to two</a>',
        "parts/two.txt": "second route",
        "parts/end.txt": "scrolled in",
        "next?id=4": "<p>the next page",
    },
)
