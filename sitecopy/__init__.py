"""Copy a website into a folder that opens from disk."""

__version__ = "0.3.0"
