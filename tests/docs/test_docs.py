"""Runs the commands that the manual shows, and follows its links.

    test_docs.py RDMALAB [CLASS...] [-k PART_OF_A_PAGE'S_PATH]

The `sh` and `console` blocks of a page run in order, in one shell and one scratch folder. Each
command must end with status 0. In a `console` block a command follows "$ ", and must print the
lines under it: its standard error, and then its output. There "..." stands for any lines, or for
the start or the end of one, and "$ echo $?" gives another status.

Notes just above a block change that. They are HTML comments, so readers do not see them.

    <!-- exits 1: TEXT -->      commands that contain TEXT end so; also "exits 0 or 3"
    <!-- needs: PROGRAM... -->  without these, the rest of the page is skipped
    <!-- file: NAME -->         the block, in any language, is saved for the commands below
    <!-- not run: REASON -->    only the arguments of rdmalab are parsed. Say why, and which
                                check runs these commands, if one does. The test's output
                                lists all such blocks with their reasons.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from commands import ROOT, Lacking, Terminal, block_problems, commands_in, first_difference

SKIPPED = 77
IN_CI = os.environ.get("CI") == "true"

try:
    from pages import Page, reachable_from
except ModuleNotFoundError as error:
    print(f"SKIPPED: {error}; install python3-markdown-it")
    sys.exit(1 if IN_CI else SKIPPED)

PROGRAM = Path(sys.argv.pop(1)).resolve()
MANUAL = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def problems_of(page):
    with Terminal(PROGRAM) as terminal:
        for block in page.blocks:
            for line, problem in block_problems(block, terminal):
                yield f"{os.path.relpath(page.path, ROOT)}:{line}: {problem}"


def check_commands(test, path):
    page = Page(path)
    for block in page.blocks:
        if "not run" in block.notes:
            print(f"{path.relative_to(ROOT)}:{block.line}: not run: {block.notes['not run']}")
    problems = []
    try:
        problems.extend(problems_of(page))
    except Lacking as lack:
        if not IN_CI and not problems:
            test.skipTest(lack)
        problems.append(f"{path.relative_to(ROOT)}: {lack}")
    if problems:
        test.fail("\n" + "\n\n".join(problems))


class Commands(unittest.TestCase):
    """It has a test for each page."""


for each in MANUAL:
    setattr(Commands, f"test_{each.relative_to(ROOT).with_suffix('')}".replace(".", "_"),
            lambda test, path=each: check_commands(test, path))


class Links(unittest.TestCase):
    def test_every_link_leads_somewhere(self):
        paths = [*MANUAL, *ROOT.glob("lessons/course/*/sources.md")]
        self.maxDiff = None
        self.assertEqual([f"{path.relative_to(ROOT)}: {link}" for path in paths for link in Page(path).broken_links()],
                         [])

    def test_every_page_is_reached_from_the_readme(self):
        self.assertEqual(set(MANUAL) - reachable_from(ROOT / "README.md"), set())


class Lessons(unittest.TestCase):
    path = ROOT / "tests/docs/lessons.md"

    def test_every_lesson_has_a_transcript(self):
        listed = json.loads(subprocess.check_output([PROGRAM, "lesson", "list", "--json"]))["lessons"]
        shown = [command.text for block in Page(self.path).blocks for command in commands_in(block)]
        self.assertTrue(listed)
        for lesson in listed:
            self.assertEqual(shown.count(f"rdmalab lesson run {lesson['name']}"), 1, lesson["name"])

    def test_every_lesson_keeps_to_its_transcript(self):
        check_commands(self, self.path)


class Checker(unittest.TestCase):
    """The checks above would notice a wrong page."""

    def page(self, text):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        (path := Path(folder.name, "page.md")).write_text(text)
        return Page(path)

    def test_wrong_blocks(self):
        for text, problem in [
                ("```sh\ntrue\nrdmalab lesson run no-such-lesson\n```", ":3: rdmalab lesson run no-such-lesson"),
                ("```sh\nfalse | cat\n```", "status 1"),
                ("<!-- exits 1: true -->\n```sh\ntrue\n```", "status 0"),
                ("```console\n$ echo a\nb\n```", "did not print: b"),
                ("```console\n$ true\n$ echo $?\n1\n```", "status 0"),
                ("```\nrdmalab doctor\n```", "marked sh or console"),
                ("```sh\necho sudo make install\n```", "say why"),
                ("<!-- not ran: a slip -->\n```sh\ntrue\n```", "unknown note"),
                ("<!-- not run: why -->\n```sh\nsrun rdmalab bench write_bw --sise 8 | cat\n```", "--size")]:
            with self.subTest(text):
                self.assertIn(problem, "".join(problems_of(self.page(text))))

    def test_right_blocks(self):
        page = self.page("<!-- file: a -->\n```csv\n1\n```\n"
                         "```sh\nfor n in 2 3; do\n  echo $n \\\n    >>a\ndone\n```\n"
                         "```console\n$ cat a; echo $n\n1\n2\n3\n3\n```\n"
                         "<!-- not run: why -->\n```sh\nrdmalab lesson new made --lang zh >out  # it's\n```\n"
                         "```sh\ntest ! -e made\n```\n")
        self.assertEqual(list(problems_of(page)), [])

    def test_transcripts(self):
        output = ["one", "two", "three"]
        for transcript, difference in [(output, None), (["..."], None), (["o...", "...", "...ee"], None),
                                       (["...", "two", "..."], None), (["one"], "(the end)"), ([], "(the end)"),
                                       (["two", "..."], "two"), (["...", "one", "three"], "three"),
                                       (["...", "two", "...", "one", "..."], "one"), ([*output, "four"], "four")]:
            self.assertEqual(first_difference(transcript, output), difference, transcript)

    def test_links(self):
        page = self.page("# The `a_b`, c\n[1](#the-a_b-c) [2](page.md#d) ![3](e.png) [4](https://example.com/f)")
        self.assertEqual(page.broken_links(), ["page.md#d", "e.png"])


if __name__ == "__main__":
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else SKIPPED if result.skipped else 0)
