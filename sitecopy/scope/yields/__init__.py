"""Ends a crawl by what each pattern of URLs yields. docs/internals/ending.md explains it."""
