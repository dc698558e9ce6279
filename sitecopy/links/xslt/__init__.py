"""XML that a browser shows through an XSLT style sheet."""
