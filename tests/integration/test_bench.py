from tools.bench.overhead import overhead


def test_the_overhead_of_a_release_can_be_measured():
    """This part of the benchmark uses the runner's internals, so a change to them could break it unnoticed."""
    against_bare_loop, *_ = overhead(["paddle.flip"], "2.4.2", "3.3.1")
    ratio = float(against_bare_loop.measured.split()[0])
    assert ratio > 0
