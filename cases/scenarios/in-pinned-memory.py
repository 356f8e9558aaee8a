# covers: paddle.Tensor.pin_memory, paddle.Tensor.place
pinned = paddle.to_tensor(np.array([1.5, -2], "float32")).pin_memory()
out = [pinned.place.is_cuda_pinned_place(), pinned.pin_memory().place.is_cuda_pinned_place(), pinned]
