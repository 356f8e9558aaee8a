from conformance.generate.draw import Arguments, Draw, domain


@domain("clone", "Tensor.detach")
def any_tensor(d: Draw) -> Arguments:
    return {"x": d.tensor()}
