# covers: paddle.Tensor.cuda, paddle.Tensor.cpu, paddle.Tensor.place
x = paddle.to_tensor(np.array([1.5, -2], "float32")).cpu()
moved = x.cuda()
moved.cuda().set_value(np.array([3, 4], "float32"))
out = [moved.place.is_gpu_place(), moved.cpu().place.is_cpu_place(), moved, x]
