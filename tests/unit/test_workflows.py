"""What actionlint does not check in the GitHub workflows."""

from pathlib import Path

import yaml

FOLDER = Path(__file__).parents[2] / ".github/workflows"
WORKFLOWS = {path.stem: yaml.safe_load(path.read_bytes()) for path in FOLDER.glob("*.yml")}
FIRST_ON_NODE_24 = {
    "actions/cache": 5,
    "actions/checkout": 5,
    "actions/deploy-pages": 5,
    "actions/download-artifact": 7,
    "actions/setup-python": 6,
    "actions/upload-artifact": 6,
    "actions/upload-pages-artifact": 5,
}


def test_no_action_runs_on_node_20():
    jobs = [job for workflow in WORKFLOWS.values() for job in workflow["jobs"].values()]
    for used in {step["uses"] for job in jobs for step in job["steps"] if "uses" in step}:
        action, major = used.split("@v")
        assert int(major) >= FIRST_ON_NODE_24[action], used


def test_windows_and_macos_are_tested():
    job = WORKFLOWS["tests"]["jobs"]["portable"]
    assert job["strategy"]["matrix"]["os"] == ["windows-latest", "macos-latest"]
    assert job["steps"][-1]["run"].endswith("nox -s portable")


def test_the_nightly_gate_follows_the_plan():
    jobs = WORKFLOWS["nightly"]["jobs"]
    [gate] = [step for step in jobs["release"]["steps"] if "--baseline" in step.get("run", "")]
    assert "tools.nightly_plan" in jobs["plan"]["steps"][-1]["run"]
    assert gate["if"] == "contains(fromJSON(needs.plan.outputs.gated), matrix.release)"
