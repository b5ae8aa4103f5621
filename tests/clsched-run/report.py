#!/usr/bin/python3
"""Opens the page of --report in headless Chromium, and checks what the browser made of it."""

import base64
import os
import re
import shutil
import subprocess
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path

GOOD = "a<img src=x onerror=alert(1)>&amp;'\".tif"
BAD = "<script>console.error(1)<\\script><h1>b.tif"
GRAPH = """clsched: 1
tasks:
  - foreach: in
    tasks:
      - {id: raw, op: read, path: "${path}"}
      - {id: less, op: map, in: raw, expr: "raw - 100"}
      - {op: write, in: less, path: "out/${name}.tif"}
      - {op: kernel, source: k.cl, name: keep, args: [inout: less]}
      - {op: exec, argv: ["./<b>stage"]}
"""
MANY = """clsched: 1
tasks:
  - {id: x, op: fill, shape: [1], value: 0}
  - repeat: %s
    tasks: [{op: kernel, source: k.cl, name: keep, args: [inout: x]}]
"""


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.tags if tag == name]


def browse(path):
    """The page as the browser has it, and the lines of its console."""
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --user-data-dir=profile"
    flags += " --enable-logging=stderr --dump-dom"
    flags += " --no-sandbox" if os.geteuid() == 0 else ""
    done = subprocess.run(
        ["chromium", *flags.split(), Path(path).resolve().as_uri()],
        capture_output=True,
        text=True,
        check=True,
    )
    return Page(done.stdout), [line for line in done.stderr.splitlines() if ":CONSOLE" in line]


def run(*words):
    return subprocess.run(
        [Path(os.environ["CLSCHED_TEST_BUILD"], "bin", words[0]), *words[1:]], check=False
    ).returncode


def check_a_run_with_markup_in_its_names():
    assert run("make-stacks", "in", "1", "8x600x40") == 0
    Path("in/stack1.tif").rename(Path("in", GOOD))
    Path("in", BAD).write_text("no image")
    Path("<b>stage").write_text("#!/bin/sh\n")
    Path("<b>stage").chmod(0o755)
    Path("<i>.yaml").write_text(GRAPH)
    assert run("clsched-run", "<i>.yaml", "--report", "run.html", "--device-memory", "64M") == 1
    page, console = browse("run.html")
    assert not console, console
    assert len(page.all("h1")) == 1
    assert not page.all("script") + page.all("b") + page.all("i")
    for part in (
        "1 of 2 items done",
        "1 failed",
        GOOD,
        BAD,
        "<b>stage",
        "<i>.yaml",
        "the middle 8×512×40",
        "keep",
    ):
        assert part in page.text, part
    assert [image["alt"] for image in page.all("img")] == ["Before", "After"]
    assert all(
        base64.b64decode(image["src"].split(",")[1]).startswith(b"\x89PNG") for image in page.all("img")
    )
    assert sorted(path["class"] for path in page.all("path")) == ["device", "memory", "memory", "worker"]
    assert abs(sum(map(float, re.findall(r"(\d+\.\d)%", page.text))) - 100) < 0.5

    # The same way of looking does find an error.
    Path("broken.html").write_text(Path("run.html").read_text() + '<img src="elsewhere.png">')
    assert browse("broken.html")[1]


def check_that_the_size_does_not_grow_with_the_tasks():
    Path("many.yaml").write_text(MANY % 20000)
    assert run("clsched-run", "many.yaml", "--report", "many.html") == 0
    page, console = browse("many.html")
    assert not console, console
    assert "20000 tasks" in page.text
    assert Path("many.html").stat().st_size < 32768


if not shutil.which("chromium"):
    print("skipped: Chromium is not installed")
    sys.exit(77)
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    Path("k.cl").write_text("kernel void keep(global float *x) {}")
    check_a_run_with_markup_in_its_names()
    check_that_the_size_does_not_grow_with_the_tasks()
