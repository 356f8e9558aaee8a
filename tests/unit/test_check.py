"""What `conformance check` does without a release."""


def test_the_list_for_the_tracer(cli):
    first, *rest = cli("check", "--apis").stdout.splitlines()
    assert first == "apis:"
    assert "- paddle.Tensor.__add__" in rest
