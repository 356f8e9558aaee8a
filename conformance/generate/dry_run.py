"""Some cases depend on what a call returns, which the reference tells while the cases are made."""

import conformance.reference
from conformance.reference import contract
from conformance.reference.backend import NumPy, using
from conformance.worker.modes import execute, plainest
from conformance.worker.protocol import Job, Report


def dry_run(job: Job, fully_specified: bool = False, with_gradients: bool = False) -> Report | None:
    """Runs the job, as a rule without gradients. Returns None if it has no result that could be judged.

    With `fully_specified`, a result with some open elements does not count either.
    """
    feeds = tuple(feed._replace(grad=feed.grad and with_gradients) for feed in job.feeds)
    with using(NumPy()), contract.interpretation() as interpretation:
        try:
            *_, report = execute(conformance.reference, plainest(job._replace(feeds=feeds)))
        except Exception:  # Whatever is wrong with the call shows in a case of its own.
            return None
    is_open = interpretation.unspecified or (fully_specified and interpretation.open_elements)
    return None if is_open or not report.outputs else report
