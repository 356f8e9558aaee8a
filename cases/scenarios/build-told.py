# covers: paddle.is_compiled_with_cuda
# A CUDA build may run on the CPU, so only a device that is a GPU settles the answer.
answer = paddle.is_compiled_with_cuda()
out = [isinstance(answer, bool), answer or paddle.get_device() == "cpu"]
