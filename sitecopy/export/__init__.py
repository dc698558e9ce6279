"""A run as one file that needs nothing else: WARC, WACZ or a zip of the folder."""

from sitecopy.export.exporter import export, warc_path

__all__ = ["export", "warc_path"]
