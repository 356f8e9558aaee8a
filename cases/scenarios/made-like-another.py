# covers: paddle.Tensor.new_full, paddle.Tensor.new_zeros, paddle.Tensor.new_ones
# input: x = paddle.to_tensor([3], "int32")
out = [x.new_full([2], 7), x.new_zeros([1, 2]), x.new_ones([2], dtype="float64")]
