"""Whether a copy may hold what only a logged-in reader was shown."""

from __future__ import annotations

from sitecopy.site.snapshot import Site
from sitecopy.store import runs, visits

_SESSION_OPTIONS = ("login_url", "load_cookies", "storage_state", "certificate", "post_file")


def sign_of_login(site: Site) -> str:
    """The evidence, or "". Any run counts, since later ones keep the pages of earlier ones."""
    store = site.store
    for run in runs.all_runs(store):
        if option := next((name for name in _SESSION_OPTIONS if getattr(run.options, name)), None):
            return f"run {run.id} used {option}"
        if runs.had_credentials(store, run.id):
            return f"run {run.id} had credentials"
        # A copy of format 1 has no note of that.
        if next(visits.refused_by(store, run.id, ["logout"]), None):
            return f"run {run.id} kept clear of a logout link"
    return "a run met the secrets of a login" if store.secrets else ""
