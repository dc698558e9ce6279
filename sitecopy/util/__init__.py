"""Small tools that know nothing of the web or of a copy."""
