"""Reading what the server answered."""

import csv
import html
import io
import re


def text_of(response, tag="main"):
    """The words of the first such element."""
    inside = re.search(rf"<{tag}\b[^>]*>(.*?)</{tag}>", response.text, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", inside)).split())


def links_of(markup):
    return [html.unescape(url) for url in re.findall(r'(?:href|action|src)="([^"]*)"', markup)]


def rows_of(response):
    assert response.status_code == 200, response.text
    return list(csv.DictReader(io.StringIO(response.text, newline="")))


def with_plain_days(markup):
    return re.sub(r'<span class="day">(.*?)</span>', r"\1", markup)


def anchors_of(markup):
    """The text and the address of each link that has a text."""
    found = re.findall(r'<a href="([^"]*)"[^>]*>([^<]+)</a>', with_plain_days(markup))
    return [(html.unescape(text), html.unescape(url)) for url, text in found]


def link_to(response, text):
    return next(url for words, url in anchors_of(response.text) if words == text)
