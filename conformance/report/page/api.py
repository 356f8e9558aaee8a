"""What the page needs to show the changes in the API between any two releases."""

from collections import defaultdict
from itertools import permutations

from conformance.api.changes import ApiChange, changes_of
from conformance.api.record import ApiRecord
from conformance.api.release import Definition


def api_rows(apis: ApiRecord, releases: list[str]) -> dict[str, object]:
    """Each row is a change, with masks of the releases from which and to which it holds. The likeliest comes first."""
    recorded = {1 << position: apis[name] for position, name in enumerate(releases) if name in apis}
    public = {bit: set(api.public_names) for bit, api in recorded.items()} if len(recorded) > 1 else {}
    from_masks: dict[tuple[ApiChange, int], int] = defaultdict(int)
    for name in set().union(*public.values()):
        alike = defaultdict(list)  # Releases mostly agree on a name, so one stands for each group.
        for bit, api in recorded.items():
            found = api.find(name)
            state = (found.kind, api.callable(name)) if isinstance(found, Definition) else found
            alike[state, api.is_gpu_build].append(bit)
        for old, new in permutations(alike.values(), 2):
            if exporting := sum(bit for bit in old if name in public[bit]):
                for change in changes_of(name, recorded[old[0]], recorded[new[0]]):
                    from_masks[change, sum(new)] |= exporting
    ordered = sorted(from_masks, key=lambda row: (row[0].rank, row[1]))
    return {
        "releases": [name for name in releases if name in apis],
        "rows": [
            [change.api, change.change, change.detail, f"{from_masks[change, to]:#x}", f"{to:#x}"]
            for change, to in ordered
        ],
    }
