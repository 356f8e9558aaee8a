"""The files of the cache, and what it keeps of the reference's answers."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from conformance.errors import ConformanceError
from conformance.generate.notation import parse
from conformance.judge.compare import judge
from conformance.judge.tolerance import SAMPLES
from conformance.record.schema import Settings
from conformance.run.answers import Answers
from conformance.run.cache import Cache
from conformance.run.runner import OpRunner
from conformance.worker.protocol import Report, Stage, pack

EXP = parse("paddle.exp(paddle.to_tensor([1.0]))")


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "work", limit=2500)


def test_an_entry_is_found_only_under_its_key(cache):
    cache.put(("cases", "abs"), [1, 2])
    assert cache.get(("cases", "abs")) == [1, 2]
    assert cache.get(("cases", "add")) is None


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:200] + b"??" + data[202:]]
)
def test_a_damaged_entry_is_made_again(cache, damage):
    cache.put("key", os.urandom(1000))
    [path] = cache.folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert cache.get_or_make("key", lambda: "fresh") == "fresh"
    assert cache.get("key") == "fresh"


def test_pruning_keeps_what_was_used_last(cache):
    for key in "abc":
        cache.put(key, os.urandom(1000))
    (cache.folder / "left-by-a-killed-run").write_bytes(bytes(1000))
    for path in cache.folder.iterdir():
        os.utime(path, (0, 0))
    cache.get("a")
    cache.get("c")
    cache.prune()
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]
    assert len(list(cache.folder.iterdir())) == 2


def test_a_reader_never_sees_a_mixture_of_two_writers(cache):
    values = [bytes([number]) * 100_000 for number in range(4)]

    def write_and_read(value):
        cache.put("key", value)
        return cache.get("key")

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(write_and_read, values * 20)) <= set(values)


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    assert Cache(tmp_path / "file" / "work", limit=1000).get_or_make("key", lambda: 7) == 7


def test_a_limit_of_zero_writes_nothing(tmp_path):
    Cache(tmp_path / "work", limit=0).put("key", 1)
    assert not (tmp_path / "work").exists()


def test_a_limit_must_be_a_number(monkeypatch):
    monkeypatch.setenv("CONFORMANCE_CACHE_MB", "1GB")
    with pytest.raises(ConformanceError, match="CONFORMANCE_CACHE_MB is a whole number"):
        Cache.of_user()


def verdict(answers, value):
    return judge(answers.expect(EXP), Report(Stage.CLEANUP, [pack(np.float32([value]))])).verdict


def next_run(answers):
    return Answers(None, pickle.loads(pickle.dumps(answers.learned())))


def test_the_next_run_has_the_bounds_and_judges_alike():
    first = Answers(None)
    assert verdict(first, 2.72) == "wrong-value"
    second = next_run(first)
    assert second.expect(EXP).outputs[0].samples == SAMPLES
    assert verdict(second, 2.719) == "wrong-value"
    assert verdict(second, 2.718282) == "pass"


def test_a_search_is_made_once_for_each_key():
    first = Answers(None)
    first.found("key", lambda: first.expect(EXP))
    second = next_run(first)
    assert second.found("key", pytest.fail).case.key == EXP.key
    assert second.found("other key", lambda: None) is None


def test_a_run_of_some_modes_leaves_the_work_of_a_run_of_all(tmp_path):
    def entries_after_a_run(modes):
        OpRunner([], Settings(examples=0, modes=modes), cache=Cache(tmp_path, 10**8)).run("paddle.isnan")
        return {path.read_bytes() for path in tmp_path.iterdir()}

    assert entries_after_a_run([]) < entries_after_a_run(["static"])
