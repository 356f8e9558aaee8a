# covers: paddle.Tensor.cpu, paddle.Tensor.place, paddle.CPUPlace
x = paddle.to_tensor([1.5, -2.0], place=paddle.CPUPlace())
moved = paddle.to_tensor([3.0, 4.0]).cpu()
x.cpu().set_value(moved)  # which reaches x, since nothing had to be copied
out = [x.place.is_cpu_place(), x.place.is_gpu_place(), moved.place.is_cpu_place(), moved, x]
