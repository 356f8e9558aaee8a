"""Choosing releases, and the folder that holds them."""

import json
import platform
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from packaging.requirements import Requirement

from conformance.errors import ConformanceError
from conformance.releases import home, pins
from conformance.releases.select import select
from conformance.releases.table import BUNDLES, RECIPES, recipe_for


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv("CONFORMANCE_HOME", str(tmp_path / "home"))


def names(*words):
    return [release.name for release in select(words)]


def test_the_table_pins_numpy_for_all_31_releases():
    assert len(RECIPES) == 31
    assert all(any(pin.startswith("numpy==") for pin in recipe.pins) for recipe in RECIPES.values())


def test_releases_come_in_order_with_the_users_own_last():
    assert names(f"mine={sys.executable}", ">=3.3", " 2.4.2 ", "2.4.2") == ["2.4.2", "3.3.0", "3.3.1", "mine"]


def test_a_newer_release_is_installed_like_the_newest():
    recipe = recipe_for("9.0.0")
    assert recipe.requirement == "paddlepaddle==9.0.0"
    assert recipe.pins == ()


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("2.4.3", "no installable release 2.4.3"),
        ("lates", "Did you mean latest"),
        (">99", "No release matches"),
        ("rc=/no/such.whl", "no such file"),
    ],
)
def test_a_bad_choice_is_explained(word, message):
    with pytest.raises(ConformanceError, match=message):
        select([word])


def test_a_platform_without_a_wheel_is_reported(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "riscv64")
    with pytest.raises(ConformanceError, match=r"no wheel.*riscv64"):
        select(["2.4.2"])[0].interpreter()


def test_two_installs_at_once_build_once():
    builds = []

    def build(target):
        target.mkdir()
        builds.append(target)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: home.create(home.release_folder("1.0"), build), range(4)))
    assert len(builds) == 1
    assert home.installed_versions() == ["1.0"]


def test_remove_spares_what_it_did_not_make(cli):
    foreign = home.release_folder("2.4.2")
    foreign.mkdir(parents=True)
    home.create(home.release_folder("3.3.1"), lambda target: target.mkdir())
    assert cli("releases", "remove", "all").stdout == "Removed 3.3.1.\n"
    assert foreign.exists()


def test_the_list_says_what_is_installed(cli):
    home.create(home.release_folder("3.3.1"), lambda target: target.mkdir())
    listed = json.loads(cli("releases", "--format=json").stdout)["releases"]
    assert [entry["release"] for entry in listed if entry["installed"]] == ["3.3.1"]


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_the_pins_follow_the_table(recipe):
    pinned = pins.of_release(recipe.name)
    for requirement in map(Requirement, recipe.requirements):
        assert pinned[requirement.name] in requirement.specifier


def test_each_bundle_is_pinned_to_files_and_to_no_host():
    assert all(map(pins.of_bundle, BUNDLES))
    assert "://" not in pins.FILE.read_text()


def wheel_choice(folder, name):
    (folder / name).touch()
    return select([f"rc={folder / name}"])[0]


@pytest.mark.parametrize(
    ("tags", "python"),
    [
        *((f"cp3{minor}-cp3{minor}-manylinux1_x86_64", f"3.{minor}") for minor in range(8, 14)),
        ("cp39-abi3-linux_x86_64", "3.11"),
        ("cp312-abi3-manylinux_2_28_x86_64", "3.12"),
        ("py3-none-any", "3.11"),
    ],
)
def test_a_wheel_gets_the_python_that_it_was_built_for(tmp_path, tags, python):
    assert wheel_choice(tmp_path, f"paddlepaddle-0.0.0-{tags}.whl").recipe.python_version == python


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("paddlepaddle-3.3.1-cp37-cp37m-linux_x86_64.whl", "CPython 3.8 to 3.13"),
        ("paddlepaddle-3.3.1-cp313-cp313t-linux_x86_64.whl", "rc=PYTHON"),
        ("paddlepaddle-3.3.1-cp311-cp311-win_amd64.whl", "not for x86-64 Linux"),
        ("paddlepaddle.whl", "is not a wheel"),
    ],
)
def test_a_wheel_that_cannot_be_installed_is_refused_at_once(tmp_path, name, message):
    with pytest.raises(ConformanceError, match=message):
        wheel_choice(tmp_path, name)
