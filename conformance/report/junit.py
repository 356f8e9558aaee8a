"""A run as JUnit XML: a suite for each release, and a test for each op."""

import re
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conformance.judge.verdicts import Verdict
from conformance.record.schema import ReleaseRecord, Run

FILE = "junit.xml"

_NOT_XML = re.compile(r"[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_UNJUDGED = {Verdict.ABSENT, Verdict.UNSUPPORTED, Verdict.UNSPECIFIED, Verdict.SKIPPED}


class _Failure(NamedTuple):
    ops: list[str]
    title: str
    details: str


def junit(run: Run) -> str:
    root = Element("testsuites", name="conformance")
    root.extend(_suite(run, release) for release in run.releases)
    indent(root)
    return _NOT_XML.sub("?", tostring(root, "unicode", xml_declaration=False)) + "\n"


def _suite(run: Run, release: ReleaseRecord) -> Element:
    suite = Element("testsuite", name=f"paddle {release.name}", timestamp=run.date)
    failures = _failures(run, release.name)
    for op in run.ops:
        case = SubElement(suite, "testcase", classname=f"paddle {release.name}", name=op)
        verdicts = run.coverage[op].verdicts(release.name)
        if verdicts[Verdict.ERROR]:
            message = f"{verdicts[Verdict.ERROR]} cases could not be judged"
            SubElement(case, "error", message=message).text = "\n".join(release.problems)
        elif of_op := [failure for failure in failures if op in failure.ops]:
            message = of_op[0].title
            if len(of_op) > 1:
                message += f", and {len(of_op) - 1} more"
            text = "\n\n".join(f"{failure.title}\n{failure.details}" for failure in of_op)
            SubElement(case, "failure", message=message).text = text
        elif set(verdicts) <= _UNJUDGED:
            SubElement(case, "skipped", message=", ".join(sorted(verdicts)))
    suite.set("tests", str(len(suite)))
    for attribute, tag in {"failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        suite.set(attribute, str(len(suite.findall(f"*/{tag}"))))
    return suite


def _failures(run: Run, release: str) -> list[_Failure]:
    """Against a baseline, only regressions fail."""
    if run.gates:
        changes = [change for gate in run.gates if gate.release == release for change in gate.regressions]
        return [
            _Failure(change.ops, change.title, f"{change.finding}\n{change.example}".strip())
            for change in changes
        ]
    failures = []
    for finding in run.findings:
        observation = finding.observations.get(release)
        if observation and finding.kind != "change":
            details = [
                finding.id,
                finding.witness,
                f"expected: {finding.expected}",
                f"observed: {observation.observed}",
            ]
            failures.append(_Failure(observation.ops, finding.title, "\n".join(details)))
    return failures
