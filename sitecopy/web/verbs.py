"""The one vocabulary of words for doing something to a site, and where a URL or label has one.

These words add suspicion, and their absence proves nothing: `crawl.tripwire` and `render.effects`
have the guards that need none.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from sitecopy.web import media, tokens, urls


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


LOG_OUT = re.compile(
    r"(?<![a-z])((log|sign)[-_ ]?(out|off)|abmelden|ausloggen|d[eé]connexion|cerrar[-_ ]sesi[oó]n"
    r"|uitloggen|wyloguj)(?![a-z])|выйти|ログアウト|退出登录|登出|로그아웃"
)

CHANGING = _any_of(
    "accept activate add approve assign ban buy cancel checkout clear confirm create deactivate "
    "decline del delete deny destroy disable discard dislike dismiss downvote edit enable erase "
    "increment insert install logoff logout pay publish purge regenerate reject remove "
    "rename reopen reset resolve restart restore revert revoke rm rollback save send signoff "
    "signout submit subscribe toggle unapprove unarchive unban unblock unfollow uninstall unlike "
    "unlock unpin unpublish unstar unsubscribe untrash unwatch update upvote wipe "
    "abmelden abstimmen bestellen entfernen kaufen loeschen löschen "
    "acheter commander deconnexion effacer supprimer voter "
    "borrar comprar eliminar votar apagar excluir remover cancella elimina rimuovi "
    "verwijder verwijderen głosuj kup skasuj usun usuń zagłosuj zamów odstranit smazat "
    "poista radera slet slett sil törlés видалити голосовать заказать купить удалить "
    "削除 注文 投票 購入 删除 刪除 购买 삭제 حذف מחק"
)
AMBIGUOUS = _any_of(
    "archive block bookmark clone close copy done duplicate favorite favourite flag follow hide "
    "leave like lock mark merge move mute order pin purchase rate report retry run set spam star "
    "start stop trash upload vote watch write"
)
"""These are nouns too, so they count only where nothing but a verb would stand."""

OWN_PAGES = _any_of(
    "account accounts acp admin administration administrator myaccount preferences prefs settings "
    "ucp usercp einstellungen konto paramètres préférences ajustes configuración impostazioni "
    "instellingen ustawienia настройки 設定 设置 설정"
)
"""For the pages of one's account, and those from which a site is run."""

NAMES_AN_ACTION = _any_of("act action cmd command do method mode op operation operationname task")
"""Parameters whose value says what is to be done."""

_ASKS_ABOUT = _any_of("keyword q query s search tag term")
_OF_A_TITLE = _any_of("a about an and guide how i is of or the vs we what whats when why you your")
_OF_A_COMMAND = _any_of("all my this to")
_GLUED = re.compile(r"(?:do)?(delete|remove|destroy|unsubscribe)(?![drs]\b)")
_WITHOUT_SPACES = [word for word in CHANGING if re.match("[\u3040-\u9fff]", word)]
_LONGEST_COMMAND = 4
"""In words. What has more is a title, such as how-to-delete-a-file."""
_SHOWN = ("image/", "font/", "audio/", "video/", "text/css", "text/javascript")


def words_of(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
    return re.findall(r"[^\W\d_]+", re.sub(r"(log|sign)[-_ ](out|off|in|up)\b", r"\1\2", spaced))


def is_logout(text: str) -> bool:
    """For a label, or the path and query of a URL."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", "-", unquote(text))
    return LOG_OUT.search(spaced.lower()) is not None


def command_in(text: str, verbs: frozenset[str] = CHANGING) -> str:
    """The verb of a few words that tell the site to do something, or "" for any other words."""
    words = words_of(text)
    if not words or len(words) > _LONGEST_COMMAND or not _OF_A_TITLE.isdisjoint(words):
        return ""
    if words[0] == "mark" and words[-1] in ("read", "unread", "done", "spam"):
        return "mark"
    if words[-1] == "new" and len(words) <= 2:  # some editors make a draft as they open
        return "new"
    for word in (words[0], words[-1]):
        if word in verbs:
            return word
        if glued := _GLUED.match(word):
            return glued[1]
    return next(
        (verb for verb in _WITHOUT_SPACES if words[-1].removesuffix("する").endswith(verb)), ""
    )


def names_a_file(url: str) -> bool:
    """Whether its path ends as that of a picture, a document or a script does, which no verb is."""
    kind = media.from_name(urls.split(url).file)
    is_data = kind in (media.BINARY, *media.HTML) or kind.endswith(("json", "xml", "php"))
    return kind.startswith(_SHOWN) or (kind.startswith("application/") and not is_data)


def verb_in(url: str, below: str = "/") -> str:
    """A verb in a URL's parameters, or in what its path has after the directory `below`."""
    for name, value in _parameters(url):
        if "".join(words_of(name)) in NAMES_AN_ACTION or words_of(name)[-1:] == ["ajax"]:
            verb = command_in(value, CHANGING | AMBIGUOUS)
        else:
            verb = command_in(name) or _verb_in_value(name, value)
        if verb:
            return verb
    if names_a_file(url):
        return ""
    steps = steps_of(urls.split(url).path.removeprefix(below))
    if steps and not urls.split(url).query and _is_title(steps[-1]):
        steps.pop()
    return next(filter(None, map(command_in, steps)), "") or _verb_after_id(steps)


def _verb_in_value(name: str, value: str) -> str:
    """A site with one script for all pages has its route in a parameter: ?r=note/3/delete."""
    if "/" in value and not value.startswith(("/", "http")):
        return next((step for step in value.split("/") if step in CHANGING), "")
    return value if value in CHANGING and name not in _ASKS_ABOUT else ""


def steps_of(path: str) -> list[str]:
    """Its segments, without their extensions."""
    return [unquote(step).partition(".")[0] for step in path.split("/") if step]


def _is_title(step: str) -> bool:
    """For a path's last step, such as weekly-update or remove-old-stains, but not delete-all."""
    words = words_of(step)
    if "-" not in step or len(words) < 2 or command_in(step) in ("mark", "new"):
        return False
    return words[0] not in CHANGING or not (len(words) == 2 or words[1] in _OF_A_COMMAND)


def _verb_after_id(steps: Sequence[str]) -> str:
    *_, before, last = ["", "", *steps]
    is_id = before.isdecimal() or tokens.looks_random(before)
    return last if is_id and last in AMBIGUOUS else ""


def _parameters(url: str) -> Iterator[tuple[str, str]]:
    for field in re.split("[&;]", urls.split(url).query[1:]):
        name, _, value = field.partition("=")
        yield unquote(name), unquote(value)
