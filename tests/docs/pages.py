"""A Markdown page as the tests see it: its links, its anchors and its blocks of code."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt


@dataclass
class Block:
    language: str
    # The number of its first line of code.
    line: int
    text: str
    # The HTML comments just above it, as {"not run": "it installs packages"}.
    notes: dict


class Page:
    def __init__(self, path):
        self.path = Path(path)
        self.blocks = []
        self.links = []
        self.anchors = set()
        headings = Counter()
        notes = {}
        tokens = MarkdownIt("commonmark").enable("table").parse(self.path.read_text(encoding="utf-8"))
        for before, token in zip([None, *tokens], tokens):
            if token.type == "html_block":
                for name, text in re.findall(r"<!-- (.+?): (.+?) -->", " ".join(token.content.split())):
                    notes[name] = text
                continue
            if token.type in ("fence", "code_block"):
                first = token.map[0] + (2 if token.type == "fence" else 1)
                self.blocks.append(Block(token.info.strip(), first, token.content, notes))
            notes = {}
            spans = token.children or []
            self.links += [span.attrGet("href") or span.attrGet("src") for span in spans
                           if span.type in ("link_open", "image")]
            if before and before.type == "heading_open":
                # As GitHub makes them.
                anchor = re.sub(r"[^\w\- ]", "", "".join(span.content for span in spans)).lower().replace(" ", "-")
                self.anchors.add(f"{anchor}-{headings[anchor]}" if headings[anchor] else anchor)
                headings[anchor] += 1

    def targets(self):
        """For each relative link: the link, the file that it leads to, and its anchor or ""."""
        for link in self.links:
            parts = urlsplit(link)
            if not parts.scheme:
                file = self.path.parent / unquote(parts.path) if parts.path else self.path
                yield link, file.resolve(), unquote(parts.fragment)

    def broken_links(self):
        return [link for link, file, anchor in self.targets()
                if not file.exists() or (anchor and file.suffix == ".md" and anchor not in read(file).anchors)]


@cache
def read(path):
    return Page(path)


def reachable_from(start):
    """The Markdown files to which a reader can click from that one."""
    found = set()
    waiting = [start.resolve()]
    while waiting:
        path = waiting.pop()
        if path not in found and path.suffix == ".md" and path.exists():
            found.add(path)
            waiting += [file for _, file, _ in read(path).targets()]
    return found
