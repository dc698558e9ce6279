"""One self-contained page on the last run: is the copy complete, and if not, what to change."""

from sitecopy.report.page import NAME, write_report

__all__ = ["NAME", "write_report"]
