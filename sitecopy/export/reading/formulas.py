"""Formulas as text, for an export in which no script can set them."""

from __future__ import annotations

import turbohtml
from turbohtml import E, Element

# How MathML's layouts are written on one line (MathML Core, section 3).
_LAYOUTS = {
    "mfrac": "({})/({})",
    "msqrt": "√({})",
    "mroot": "({})^(1/({}))",
    **dict.fromkeys(("msup", "mover"), "{}^({})"),
    **dict.fromkeys(("msub", "munder"), "{}_({})"),
    **dict.fromkeys(("msubsup", "munderover"), "{}_({})^({})"),
}
_BETWEEN = {"mtable": "; ", "mtr": ", "}
_DEEPEST = 50


def show_tex(tree: turbohtml.Document) -> None:
    """Make code of the TeX that MathJax would read from script elements."""
    for script in tree.select("script[type^='math/']"):
        script.replace_with(E.code(script.text.strip()))


def flatten_mathml(tree: turbohtml.Document) -> None:
    """Make code of each formula: its TeX if the page has that."""
    for formula in tree.select("math"):
        source = formula.select_one("annotation[encoding*=tex i]")
        text = source.text if source else formula.attr("alttext") or _one_line(formula)
        # A page that hides the MathML from the eye hides the picture of it from a screen reader.
        holder = formula.parent
        for twin in holder.next_siblings if isinstance(holder, Element) else ():
            if isinstance(twin, Element):
                if twin.attr("aria-hidden") == "true":
                    twin.extract()
                break
        formula.replace_with(E.code(" ".join(text.split())))


def _one_line(element: Element, depth: int = 0) -> str:
    children = [child for child in element.children if isinstance(child, Element)]
    if not children or depth > _DEEPEST:
        return "" if element.tag.startswith("annotation") else element.text.strip()
    parts = [_one_line(child, depth + 1) for child in children]
    layout = _LAYOUTS.get(element.tag, "")
    parts = ["".join(parts)] if element.tag == "msqrt" else parts
    if layout.count("{}") == len(parts):
        return layout.format(*parts)
    return _BETWEEN.get(element.tag, "").join(parts)
