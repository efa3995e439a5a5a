"""The commands of a page: finding them, running them, and judging what they did."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHELLS = ("sh", "bash", "shell", "console")
# rdmalab's status for a missing device or library, and the shell's for a missing program.
LACKING = (3, 127)
# How many such lines there are depends on the machine's speed.
PROGRESS = re.compile(r"\[[\d:]+\] ")
# A test must not change this machine, fetch anything or wait on its network.
UNSAFE = re.compile(r"\b(sudo|apt|apt-get|dpkg|git|curl|wget|ssh)\s|--backend[ =]hw|--softroce")

# Stands in for `rdmalab` and `./start`. Nobody is there to close a window, so it takes a picture.
STAND_IN = """#!/usr/bin/env bash
if [[ $1 == gui && -z $DISPLAY ]]; then
    [[ " $* " == *" --screenshot "* ]] || set -- "$@" --screenshot window.png
    exec xvfb-run -a {program} "$@"
fi
exec -a rdmalab {program} "$@"
"""


@dataclass
class Command:
    line: int
    text: str
    statuses: tuple = (0,)
    # The lines that it must print, or None if they do not matter.
    transcript: list = None


class Lacking(Exception):
    """This machine cannot run the rest of a page."""


def is_whole(text):
    """Whether a shell would run this, and not ask for another line."""
    check = subprocess.run(["bash", "-n"], input=text, text=True, capture_output=True)
    return not text.endswith("\\") and not check.stderr


def commands_in(block):
    commands = []
    lines = enumerate(block.text.splitlines(), block.line)
    is_console = block.language == "console"
    for number, line in lines:
        if is_console and line == "$ echo $?":
            commands[-1].statuses = (int(next(lines)[1]),)
        elif is_console and not line.startswith("$ "):
            commands[-1].transcript.append(line)
        elif line.strip() and not line.startswith("#"):
            text = line.removeprefix("$ ") if is_console else line
            while not is_whole(text) and (more := next(lines, None)):
                text += "\n" + more[1]
            commands.append(Command(number, text, transcript=[] if is_console else None))
    for note, part in block.notes.items():
        if note.startswith("exits "):
            for command in commands:
                if part in command.text:
                    command.statuses = tuple(map(int, re.findall(r"\d+", note)))
    return commands


def fits(line, wanted):
    if wanted.startswith("..."):
        return line.endswith(wanted[3:])
    return line.startswith(wanted[:-3]) if wanted.endswith("...") else line == wanted


def first_difference(transcript, output):
    """The first line of the transcript that the output lacks at its place, or None."""
    while transcript:
        may_skip = transcript[0] == "..."
        transcript = transcript[may_skip:]
        part = transcript[:transcript.index("...")] if "..." in transcript else transcript
        transcript = transcript[len(part):]
        if not part and not transcript:
            return None
        matched = 0
        for start in range(len(output) + 1 if may_skip else 1):
            count = 0
            for line, wanted in zip(output[start:], part):
                if not fits(line, wanted):
                    break
                count += 1
            matched = max(matched, count)
            if count == len(part):
                output = output[start + count:]
                break
        else:
            return part[matched]
    return "(the end)" if output else None


def judge(command, status, output):
    """What is wrong with this outcome, or None."""
    if status not in command.statuses:
        if status in LACKING:
            raise Lacking(output.strip())
        return f"it ended with status {status}"
    if command.transcript is not None:
        lines = [line for line in output.splitlines() if not PROGRESS.match(line)]
        if (lacked := first_difference(command.transcript, lines)) is not None:
            return f"it did not print: {lacked}"
    return None


class Terminal:
    """One shell of a new user, in a folder that holds only `start` and the examples."""

    def __init__(self, program):
        self.scratch = tempfile.TemporaryDirectory(prefix="rdmalab-docs-")
        self.home = Path(self.scratch.name)
        self.folder = self.home / "work"
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        (self.home / "bin").mkdir()
        for stand_in in self.home / "bin/rdmalab", self.folder / "start":
            stand_in.write_text(STAND_IN.format(program=shlex.quote(str(program))))
            stand_in.chmod(0o755)
        environment = {"HOME": self.home, "XDG_RUNTIME_DIR": self.home, "TMPDIR": self.home,
                       "PATH": f"{self.home}/bin:/usr/local/bin:/usr/bin:/bin"}
        environment |= {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}
        self.shell = subprocess.Popen(["bash", "-o", "pipefail"], cwd=self.folder, env=environment, text=True,
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # A page may have left a fabric up.
        self.shell.communicate("rdmalab down >/dev/null 2>&1\n")
        self.scratch.cleanup()

    def run(self, text):
        """The status, and the standard error followed by the standard output."""
        print(f"eval {shlex.quote(text)} </dev/null >~/out 2>~/err; echo $?", file=self.shell.stdin, flush=True)
        status = int(self.shell.stdout.readline())
        return status, "".join((self.home / name).read_text("utf-8", "replace") for name in ("err", "out"))

    def refusal(self, arguments):
        """What rdmalab's parser says against these arguments, or None. It runs no command."""
        # The language is checked once all else has been parsed, and before a command begins.
        def complaint(words):
            return self.run(shlex.join(["rdmalab", *words]))[1].strip()

        stop = ["--lang", "none"]
        past_the_parser = complaint(["lesson", "list", *stop])
        assert "'none'" in past_the_parser, "an unknown language no longer stops a command"
        if {"--help", "--version"} & set(arguments):
            stop = []
        # What follows the host of `exec` is another program's.
        words = ["exec", *stop, *arguments[1:]] if arguments[:1] == ["exec"] else arguments + stop
        said = complaint(words)
        return None if said == past_the_parser or not stop else said


def rdmalab_arguments(text):
    """Those of each call of rdmalab in a command, but for --lang, and --softroce, which acts before it."""
    words = shlex.shlex(text.replace("\\\n", " ").replace("\n", " \n; "), posix=True, punctuation_chars=True)
    words.whitespace_split = True
    calls = []
    arguments = None
    for word in words:
        if arguments is None:
            if re.fullmatch(r"rdmalab|\./start|.*(bin|build)/rdmalab", word):
                calls.append(arguments := [])
        elif word == "--lang":
            next(words)
        elif set(word) <= set(words.punctuation_chars) and word:
            arguments = None
        elif word != "--softroce":
            arguments.append(word)
    return calls


def block_problems(block, terminal):
    """Pairs of a line's number and what is wrong there."""
    if unknown := [note for note in block.notes if not re.fullmatch(r"not run|needs|file|exits \d+( or \d+)*", note)]:
        yield block.line, f"unknown note '{unknown[0]}'"
    if "file" in block.notes:
        (terminal.folder / block.notes["file"]).write_text(block.text, encoding="utf-8")
    elif block.language in ("", "text") and re.search(r"^(\$ |rdmalab |\./start)", block.text, re.MULTILINE):
        yield block.line, "commands belong in a block that is marked sh or console"
    elif block.language in SHELLS and "not run" in block.notes:
        for command in commands_in(block):
            for arguments in rdmalab_arguments(command.text):
                if refusal := terminal.refusal(arguments):
                    yield command.line, f"{command.text}\n{refusal}"
    elif block.language in SHELLS:
        for program in block.notes.get("needs", "").split():
            if terminal.run(f"PATH=$PATH:/usr/sbin:/sbin command -v {program}")[0]:
                raise Lacking(f"{program} is not installed")
        commands = commands_in(block)
        if any(UNSAFE.search(command.text) for command in commands):
            yield block.line, "a test cannot run this; say why in <!-- not run: REASON --> above the block"
            return
        for command in commands:
            status, output = terminal.run(command.text)
            if problem := judge(command, status, output):
                yield command.line, f"{command.text}\n{problem}\n{output[-6000:]}"
