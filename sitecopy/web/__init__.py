"""The web's own terms: URLs, headers, codings, media types, politeness and access."""
