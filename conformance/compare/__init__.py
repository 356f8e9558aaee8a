"""The one comparison of two releases, which `diff`, the gate, the pytest plugin and the HTML report all show.

`sides` lines up the cases of an old and a new release, `classify` says what a pair of outcomes means, and `diff`
groups the cases into changes. `gate` picks the cases that may be regressions, and `confirm` replays them.
"""
