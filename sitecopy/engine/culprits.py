"""Names the user's component in which an exception arose."""

from __future__ import annotations

from traceback import walk_tb


def culprit(error: BaseException) -> str:
    """The dotted path of the class whose `process_*` method raised it, or "" if none did."""
    for frame, _ in walk_tb(error.__traceback__):
        component = frame.f_locals.get("self")
        kind = type(component)
        is_manager = hasattr(component, "middlewares")
        if frame.f_code.co_name.startswith("process_") and component is not None and not is_manager:
            return f"{kind.__module__}.{kind.__qualname__}"
    return ""
