"""Tells in which mode a planted op is being called, so that a fault can keep to one."""

import os
from functools import wraps

EAGER = ("dynamic", "second_order")
DEPLOYED = ("predictor", "onednn")

# For each `paddle.jit.save` in progress, the mode of the twin that it writes, and the twins that are wanted.
_saves = []


def is_script(frame):
    """Whether the frame runs a user's code, as opposed to Paddle's, the worker's or a fault's."""
    return _module(frame).partition(".")[0] not in ("paddle", "conformance", "tools")


def acts(paddle, mode, caller):
    """Whether a fault of `mode` applies. Paddle's ops call ops too, and a fault must not leak that way."""
    if paddle.in_dynamic_mode():
        return mode in EAGER and _module(caller) == "__main__"
    # SOT makes the script's calls on its behalf.
    if _module(caller).startswith("paddle.jit.sot."):
        return mode == "sot"
    if not is_script(caller):
        return False
    if _saves:
        return mode in DEPLOYED
    return mode == ("to_static" if paddle.base.dygraph.base.in_to_static_mode() else "static")


def keep_from_sot(paddle, wrapper):
    """SOT would otherwise simulate the wrapper's own code, give up, and run the call eagerly."""
    paddle.jit.marker.unified(wrapper, for_sot=True)


def claim_twin(mode):
    """Asks for a twin of the model that is being saved. Returns whether this is that twin already."""
    twin_mode, wanted = _saves[-1]
    wanted.add(mode)
    return twin_mode == mode


def save_faulty_twins(paddle):
    """Both kinds of Predictor read the same files, so a fault of one goes into a twin that only it loads."""
    true_save, true_create = paddle.jit.save, paddle.inference.create_predictor

    def save_as(mode, layer, path, *args, **kwargs):
        wanted = set()
        _saves.append((mode, wanted))
        try:
            true_save(layer, path, *args, **kwargs)
        finally:
            _saves.pop()
        return wanted

    @wraps(true_save)
    def save(layer, path, *args, **kwargs):
        for mode in save_as(None, layer, path, *args, **kwargs):
            save_as(mode, layer, f"{path}_{mode}", *args, **kwargs)

    def create_predictor(config):
        mode = "onednn" if config.mkldnn_enabled() else "predictor"
        stem, extension = os.path.splitext(config.prog_file())
        twin = f"{stem}_{mode}"
        if os.path.exists(twin + extension):
            config.set_prog_file(twin + extension)
            if config.params_file():
                config.set_params_file(f"{twin}.pdiparams")
        return true_create(config)

    paddle.jit.save, paddle.inference.create_predictor = save, create_predictor


def _module(frame):
    return frame.f_globals.get("__name__", "__main__")
