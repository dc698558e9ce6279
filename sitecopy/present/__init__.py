"""Fits a saved page to a destination: the folder, a published site, the replay or an export."""
