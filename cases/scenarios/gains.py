# covers: paddle.nn.initializer.calculate_gain
gain = paddle.nn.initializer.calculate_gain
gains = [gain(name) for name in ("linear", "sigmoid", "conv2d", "tanh", "relu", "leaky_relu", "selu")]
out = [round(float(value), 12) for value in [*gains, gain("leaky_relu", 0.5)]]
