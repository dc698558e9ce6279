"""The query parameters that say where a reader came from, and never choose a page."""

NAMES = (
    r"utm_\w+|(?:fb|g|d|y|t[tw])clid|msclkid|[gw]braid|_g[al]|mc_[ce]id|igshid|mkt_tok"
    r"|_hs(?:enc|mi)|(?:pk|mtm)_(?:campaign|cid|content|keyword|kwd|medium|source)"
)
"""A pattern that Python, JavaScript, nginx and Apache all read alike."""
