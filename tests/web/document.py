"""A page as a tree, with its figures and what stands beside each."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from html.parser import HTMLParser

_VOID = {"input", "meta", "link", "br"}


@dataclass
class Node:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @cached_property
    def descendants(self):
        nodes = (child for child in self.children if isinstance(child, Node))
        return [node for child in nodes for node in (child, *child.descendants)]

    def all(self, tag=None, of_class=None):
        return [
            node
            for node in self.descendants
            if tag in (None, node.tag)
            and (of_class is None or of_class in (node.get("class") or "").split())
        ]

    def one(self, tag=None, of_class=None):
        return self.all(tag, of_class)[0]

    def get(self, name):
        return self.attributes.get(name)

    @cached_property
    def text(self):
        return " ".join(" ".join(getattr(child, "text", child) for child in self.children).split())


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Node("document", {})]

    def handle_starttag(self, tag, attributes):
        node = Node(tag, dict(attributes))
        self.open[-1].children.append(node)
        self.open += [node] * (tag not in _VOID)

    def handle_endtag(self, tag):
        while any(node.tag == tag for node in self.open) and self.open.pop().tag != tag:
            pass

    def handle_data(self, data):
        self.open[-1].children.append(data)


def document(response):
    assert response.status_code == 200, f"{response.url}: {response.status_code}"
    parser = _Parser()
    parser.feed(response.text[response.text.index("<body") :])
    return parser.open[0]


@dataclass(frozen=True)
class Figure:
    title: str  # Of its tile or its column.
    text: str
    href: str
    beside: str  # The text of its tile or its cell. For a chart, that of its card.
    card: str = ""


def figures_of(page):
    """Every linked number of a tile, a banner, a table, or the table behind a chart."""

    def linked(node, title, beside, card=""):
        return [
            Figure(title, text, link.get("href"), beside, card)
            for link in node.all("a")
            if link.get("href") and re.match(r"\$?\d", text := link.text.removeprefix("See the "))
        ]

    found = [f for t in page.all("section", "tile") for f in linked(t, t.one("h2").text, t.text)]
    found += [f for banner in page.all("p", "banner") for f in linked(banner, "", banner.text)]
    for card in page.all("section", "card"):
        around = card.text if card.all("figure") else ""
        for table in card.all("table"):
            headers = [header.text for header in table.all("th")]
            for row in table.one("tbody").all("tr"):
                for header, cell in list(zip(headers, row.all("td"), strict=True))[1:]:
                    found += linked(cell, header, around or cell.text, card.get("data-card"))
    return found


def tiles_of(page):
    """The value and the detail of each tile, by its title."""
    return {
        tile.one("h2").text: (tile.one("p", "value").text, tile.one("p", "detail").text)
        for tile in page.all("section", "tile")
    }


def submitted(page, **changes):
    """What a browser sends for the filter form."""
    form = page.one("form", "filters")
    pairs = [(one.get("name"), one.get("value")) for one in form.all("input")]
    for select in form.all("select"):
        chosen = [o for o in select.all("option") if "selected" in o.attributes]
        pairs.append((select.get("name"), (chosen or select.all("option"))[0].get("value")))
    return form.get("action"), [(n, v) for n, v in pairs if n not in changes] + [*changes.items()]
