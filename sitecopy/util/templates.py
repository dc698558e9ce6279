"""The HTML that sitecopy writes, from Jinja2 templates. Every value is escaped.

A template is package data, named by its path in the package: `report/templates/report.html`.
"""

from __future__ import annotations


def render(template: str, /, **values: object) -> str:
    # Jinja2 takes 25 ms to import, and most commands write no HTML.
    from sitecopy.util.jinja import environment

    return environment().get_template(template).render(values)
