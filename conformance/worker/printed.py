"""Reads what `paddle.static.Print` writes. Repros carry the function's source, so it needs nothing around it."""


def printed(call):  # type: ignore[no-untyped-def]
    """The result of `call()`, and the fields of each tensor that it prints, whatever their layout."""
    import ctypes, os, re, tempfile  # noqa: E401, I001  # fmt: skip

    flush = ctypes.CDLL(None).fflush  # 1.8.5 leaves its text in the buffer of C's stdout
    with tempfile.TemporaryFile() as log:
        flush(None)
        stdout = os.dup(1)
        os.dup2(log.fileno(), 1)
        try:
            result = call()
        finally:
            flush(None)
            os.dup2(stdout, 1)
            os.close(stdout)
        log.seek(0)
        text = log.read().decode(errors="replace")
    text = re.sub(r"(?m)^\d+\t(.*)\tThe place is:", r"\tmessage: \1\n\tplace: ", text)
    text = re.sub(r"(?m)^(?:Variable: (.*)|Tensor\[(.*)\])$", r"\tname: \1\2", text)
    # Older releases name a dtype as C++ does, or by its initial.
    dtypes = {"b": "bool", "i": "int32", "l": "int64", "f": "float32", "d": "float64"}
    dtypes.update(int="int32", long="int64", int64_t="int64", float="float32", double="float64")
    tensors = []
    fields = {}
    for name, value in re.findall(r"(?m)^(?:\t|  - )(\w+): (.+)$", text):
        if name == "shape":
            value = [int(length) for length in re.findall(r"\d+", value)]
        elif name.lower() == "lod":
            value = [
                [int(offset) for offset in re.findall(r"\d+", level)]
                for level in re.findall(r"\d[\d, ]*", value)
            ]
        elif name == "dtype":
            value = dtypes.get(value, value)
        elif name == "data" and re.fullmatch(r"([][\d ,.e+-]|nan|inf)*", value):
            value = [float(element) for element in re.findall(r"[^][ ,]+", value)]
        fields[name.lower()] = value
        if name == "data":  # the last field in both layouts
            tensors.append(fields)
            fields = {}
    return result, tensors
