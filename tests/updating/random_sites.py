"""Seeded sites, with the things that go wrong on a site and the things that its authors do."""

import random
from dataclasses import dataclass, field
from itertools import accumulate

from sitecopy.errors import Exit
from sitecopy.site.transition import Failure, Redirect
from tests.site.recording import SITE

# The letters of each language, and what stands between its words.
LANGUAGES = [
    ("etaoinshrdlucmfwyp", " "),
    ("aąbcćdeęiklłmnoóprsśtwzż", " "),
    ("абвгдежзиклмнопрстуя", " "),
    ("ابتجحدرسشصعفقكلمنهوي", " "),
    ("कखगचजटडतदनपबमयरलवसािीुे", " "),
    ([chr(code) for code in range(0x4E00, 0x5200)], ""),
]
THEMES = [
    "<header>{name}</header><nav>{menu}</nav><main>{main}</main><aside>{side}</aside>{foot}",
    "<table><tr><td>{name}<br>{menu}<p>{side}<td>{main}</table>{foot}",
    "<div id=a>{name}</div><div id=b>{main}</div><div id=c>{side}<ul>{menu}</ul></div>{foot}",
]
NOT_FOUND = Failure("404", Exit.SERVER)


@dataclass
class Article:
    name: str
    title: str
    paragraphs: list
    photos: list = field(default_factory=list)


class RandomSite:
    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        letters, self.space = rng.choice(LANGUAGES)
        longest = 9 if self.space else 2
        self.words = ["".join(rng.choices(letters, k=rng.randint(1, longest))) for _ in range(2000)]
        self.weights = list(accumulate(1 / rank for rank in range(1, 2001)))
        self.address = rng.choice(["p{}.html", "posts/{}/", "read?id={}", "{section}/{}.html"])
        self.listing = rng.choice(["titles", "teasers", "whole"])
        self.has_clock = rng.random() < 0.3
        self.articles, self.photos, self.moved, self.broken = [], {}, {}, {}
        self.first_listed = 0
        self.add_articles(rng.choice([3, 5, 8, 14, 25]))
        self.theme = None
        if rng.random() < 0.8:
            self.new_theme()

    def text(self, words):
        return self.space.join(self.random.choices(self.words, cum_weights=self.weights, k=words))

    def prose(self, words):
        count = max(words // 60, 2)
        return [self.text(words // count) for _ in range(count)]

    def add_articles(self, count):
        rng = self.random
        for number in range(len(self.articles), len(self.articles) + count):
            name = self.address.format(number, section="abc"[number % 3])
            words = int(40 * 25 ** rng.random())
            article = Article(name, self.text(rng.randint(2, 8)), self.prose(words))
            for index in range(rng.choice([0, 0, 1, 3])):
                article.photos.append(photo := f"img/{number}-{index}.jpg")
                self.photos[photo] = rng.randbytes(rng.randint(4_000, 30_000))
            self.articles.append(article)

    def framed(self, title, main):
        if self.theme:
            clock = f"12:{self.random.randrange(60)}:{self.random.randrange(60)}"
            main = self.theme.replace("{clock}", clock * self.has_clock).replace("{main}", main)
        return f"<!DOCTYPE html><meta charset=utf-8><title>{title}</title>{main}"

    def page(self, article, body=None):
        if body is None:
            body = "".join(f"<p>{text}</p>" for text in article.paragraphs)
            body += "".join(f'<img src="/{photo}">' for photo in article.photos)
        return self.framed(article.title, f"<h1>{article.title}</h1>{body}")

    def front_page(self):
        def entry(article):
            shown = {"titles": [], "teasers": [article.paragraphs[0][:120]]}
            texts = shown.get(self.listing, article.paragraphs)
            return f"<h2>{link(article)}</h2>" + "".join(f"<p>{text}</p>" for text in texts)

        entries = map(entry, self.articles[self.first_listed :][-6:])
        return self.framed("1", "".join(entries) + '<a href="/all.html">…</a>')

    def answers(self):
        """By name: a body, a Redirect or a Failure."""
        listed = "".join(f"<li>{link(article)}" for article in self.articles)
        found = {"": self.front_page(), "all.html": self.framed("2", f"<ul>{listed}</ul>")}
        found |= {article.name: self.page(article) for article in self.articles}
        return found | self.photos | self.moved | self.broken

    def pieces(self):
        """The content that the site has now, by the name that ought to lead to it."""
        texts = {one.name: [text.encode() for text in one.paragraphs] for one in self.articles}
        return texts | {name: [photo] for name, photo in self.photos.items()}

    def some(self, among):
        among = list(among)
        count = self.random.choice([1, 2, len(among) // 2, len(among)])
        return self.random.sample(among, min(max(count, 1), len(among)))

    # Honest edits

    def new_theme(self):
        rng = self.random
        menu = "".join(f'<a href="/#{n}">{self.text(2)}</a> ' for n in range(rng.randint(2, 40)))
        side, foot = self.text(rng.choice([0, 20, 400])), f"<p>{self.text(12)} {{clock}}</p>"
        parts = {"name": self.text(3), "menu": menu, "side": side, "foot": foot, "main": "{main}"}
        self.theme = rng.choice(THEMES).format(**parts)

    def replace_the_stories(self):
        self.first_listed, count = len(self.articles), min(len(self.articles), 6)
        self.add_articles(count)

    def grow_the_list(self):
        self.add_articles(self.random.randint(1, 3))

    def rewrite(self):
        for article in self.some(self.articles):
            words = sum(map(len, article.paragraphs)) * 50 // len(self.text(50))
            article.paragraphs = self.prose(max(int(words * self.random.uniform(0.5, 2)), 30))

    def touch_up(self):
        for article in self.some(self.articles):
            article.paragraphs[-1] = article.paragraphs[-1][:-9] + self.text(3)

    def correct_a_photograph(self):
        for name in self.some(self.photos):
            size = int(len(self.photos[name]) * self.random.uniform(0.5, 2))
            self.photos[name] = self.random.randbytes(size)

    def move(self):
        for article in self.some(self.articles):
            old, article.name = article.name, f"new/{article.name}"
            self.moved[old] = Redirect(SITE + article.name)

    # Damage

    def error_in_the_frame(self):
        rng = self.random
        same = rng.random() < 0.5 and self.text(rng.randint(0, 20))
        for article in self.some(self.articles):
            error = f"<p>{same or self.text(rng.randint(0, 20))}</p>"
            whole = self.page(article, error) if rng.random() < 0.5 else self.framed("!", error)
            self.broken[article.name] = whole

    def teasers(self):
        plea = self.text(self.random.randint(3, 30))
        for article in self.some(self.articles):
            text = self.space.join(article.paragraphs)
            start = text[: int(len(text) * self.random.uniform(0.02, 0.3))]
            self.broken[article.name] = self.page(article, f"<p>{start}…</p><p>{plea}</p>")

    def one_notice(self):
        rng = self.random
        text, is_framed, has_id = self.text(rng.randint(5, 300)), rng.random(), rng.random()
        for name in ["", "all.html", *(article.name for article in self.articles)]:
            notice = f"<p>{text}</p>" + f"<p>{name} {rng.getrandbits(32):x}</p>" * (has_id < 0.5)
            self.broken[name] = self.framed("!", notice) if is_framed < 0.7 else notice

    def placeholder(self):
        picture = self.random.randbytes(self.random.randint(200, 6_000))
        self.broken |= dict.fromkeys(self.some(self.photos), picture)

    def redirect_to_the_index(self):
        index = Redirect(SITE + self.random.choice(["", "all.html"]))
        self.broken |= {article.name: index for article in self.some(self.articles)}

    def front_page_for_all(self):
        self.broken |= {article.name: self.front_page() for article in self.some(self.articles)}

    def not_found(self):
        self.broken |= {article.name: NOT_FOUND for article in self.some(self.articles)}


def link(article):
    return f'<a href="/{article.name}">{article.title}</a>'


EDITS = (
    *("new_theme", "replace_the_stories", "grow_the_list", "rewrite", "touch_up"),
    *("correct_a_photograph", "move"),
)
DAMAGES = (
    *("error_in_the_frame", "teasers", "one_notice", "placeholder", "redirect_to_the_index"),
    *("front_page_for_all", "not_found"),
)
