# covers: paddle.set_device, paddle.get_device
before = paddle.get_device()
try:
    paddle.set_device("cpu")
    out = [paddle.get_device(), paddle.to_tensor([1.5]).place.is_cpu_place()]
finally:
    paddle.set_device(before)
out.append(paddle.get_device() == before)
