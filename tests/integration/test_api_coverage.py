"""The reference accounts for every public name of the contract release."""

import json

from conformance import reference as paddle
from conformance.cli import main
from conformance.reference.in_place import is_in_place
from conformance.reference.registry import OP_OF_API
from conformance.releases.select import select
from conformance.run import uncovered
from conformance.worker.modes import script_job
from conformance.worker.protocol import unpack


def test_ops_accounts_for_every_name_of_the_contract_release(capsys):
    names = uncovered.public_names(select([paddle.CONTRACT])[0])
    assert main(["ops", "--format", "json"]) == 0
    listing = json.loads(capsys.readouterr().out)
    covered = {api for op in listing["ops"] for api in op["spellings"]}
    reasons = {entry["op"]: entry["status"] for entry in listing["left_out"]}
    assert {"paddle.abs_", "paddle.linalg.svd", "paddle.fft.fft", "paddle.nn.functional.relu"} <= set(names)
    assert {"paddle.nn.LSTM", "paddle.optimizer.Adam", "paddle.signal.stft"} <= set(names) & covered
    assert set(names) - covered == set(reasons)
    assert [name for name, reason in reasons.items() if reason == uncovered.UNLISTED] == []
    assert reasons["paddle.linalg.svd_lowrank"] == "random"
    assert reasons["paddle.float32"] == "not a tensor function"


def test_the_contract_release_has_each_in_place_variant(worker):
    variants = [api.rsplit(".", 1) for api in OP_OF_API if is_in_place(api)]
    code = f"out = [name for owner, name in {variants} if not hasattr(eval(owner), name)]"
    assert [str(unpack(name)) for name in worker.run_isolated(script_job(code)).outputs] == []
