"""Every relative link in the manual leads to a file, and to a heading if it names one."""

import re
from collections import Counter
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@cache
def parse(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def links_in(page):
    inline = (child for token in parse(page) for child in token.children or ())
    return [link for token in inline if (link := token.attrGet("href") or token.attrGet("src"))]


@cache
def anchors_in(page):
    """As GitHub makes them from the headings. A repeated heading gets -1, -2 and so on."""
    tokens, counts = parse(page), Counter()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(child.content for child in tokens[index + 1].children)
            counts[re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")] += 1
    return {f"{slug}-{n}" if n else slug for slug, count in counts.items() for n in range(count)}


def is_broken(page, link):
    url = urlsplit(link)
    if url.scheme or url.netloc:
        return False
    target = (page.parent / unquote(url.path)).resolve() if url.path else page
    if not (target.exists() and target.is_relative_to(ROOT)):
        return True
    names_a_heading = bool(url.fragment) and target.suffix == ".md"
    return names_a_heading and unquote(url.fragment) not in anchors_in(target)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    broken = [link for link in links_in(page) if is_broken(page, link)]
    assert not broken, " ".join(broken)


def test_a_missing_file_or_heading_is_noticed():
    page = ROOT / "docs" / "reference" / "input.md"
    assert "#quarantine" in links_in(page)
    assert not is_broken(page, "formats.md#closeouts-own-format")
    assert is_broken(page, "formats.md#no-such-heading")
    assert is_broken(page, "#no-such-heading")
    assert is_broken(page, "no-such-page.md")
