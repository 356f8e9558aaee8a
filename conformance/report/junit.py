"""A run as JUnit XML: a suite for each release, and a test for each op."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from conformance.judge.verdicts import Verdict
from conformance.record.schema import ReleaseRecord, Run

FILE = "junit.xml"

_NOT_XML = re.compile(r"[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_UNJUDGED = {Verdict.ABSENT, Verdict.UNSUPPORTED, Verdict.UNSPECIFIED, Verdict.SKIPPED}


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
        elif own := [(title, text) for ops, title, text in failures if op in ops]:
            message = own[0][0] + f", and {len(own) - 1} more" * (len(own) > 1)
            SubElement(case, "failure", message=message).text = "\n\n".join(map("\n".join, own))
        elif set(verdicts) <= _UNJUDGED:
            SubElement(case, "skipped", message=", ".join(sorted(verdicts)))
    suite.set("tests", str(len(suite)))
    for attribute, tag in {"failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        suite.set(attribute, str(len(suite.findall(f"*/{tag}"))))
    return suite


def _failures(run: Run, release: str) -> list[tuple[list[str], str, str]]:
    """The ops, title and text of each. Against a baseline, only regressions fail."""
    if run.gates:
        shifts = [it for gate in run.gates if gate.release == release for it in gate.regressions]
        return [(it.ops, it.title, f"{it.finding}\n{it.example}".strip()) for it in shifts]
    return [
        (seen.ops, it.title, f"{it.id}\n{it.witness}\nexpected: {it.expected}\nobserved: {seen.observed}")
        for it in run.findings
        if it.kind != "change" and (seen := it.observations.get(release))
    ]
