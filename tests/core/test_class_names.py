"""One word for each thing."""

import ast
from collections import Counter

from tests.commands import ROOT

NAMED_BY_SCRAPY = {"Command"}


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text()) for path in (ROOT / "sitecopy").rglob("*.py"))
    nodes = (node for tree in trees for node in tree.body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert {name for name, count in names.items() if count > 1} == NAMED_BY_SCRAPY
