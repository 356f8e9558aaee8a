"""Ways to run the command line and pytest in a process of their own."""

import os
import subprocess
import sys
from xml.etree import ElementTree

COMMAND = [sys.executable, "-m", "conformance"]


def run_command(*arguments, **options):
    """Runs the command line, and returns the finished process with its output."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)


def run_without_reader(*words, stderr=None):
    """Runs a command whose streams lead to a pipe that has lost its reader."""
    reading, writing = os.pipe()
    os.close(reading)
    try:
        return subprocess.run([*COMMAND, *words], stdout=writing, stderr=stderr or writing, text=True)
    finally:
        os.close(writing)


def run_pytest(folder, *options):
    """Runs pytest in `folder`. Returns how each test ended and its message, by the test's name."""
    report = folder / "junit.xml"
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", f"--junitxml={report}", *options]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert report.exists(), done.stdout + done.stderr
    found = {}
    for case in ElementTree.parse(report).iter("testcase"):
        ending = next(iter(case), ElementTree.Element("passed"))
        kind = "xfailed" if ending.get("type") == "pytest.xfail" else ending.tag
        message = ending.get("message", "")
        if kind != "skipped":
            message += ending.text or ""
        found[case.get("name")] = kind, message
    report.unlink()
    return found
