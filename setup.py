"""For scrapyd-deploy, which would write a setup.py of its own. pyproject.toml has the facts."""

from setuptools import setup

setup()
