# covers: paddle.nn.RNNCellBase
# input: x = paddle.to_tensor([[[0.5, -1.25], [2.0, 0.75], [-3.0, 1.5]]], stop_gradient=False)
class Leaky(paddle.nn.RNNCellBase):
    state_shape = (2,)

    def forward(self, inputs, states):
        states = states * 0.5 + inputs
        return states * 2, states


out = list(paddle.nn.RNN(Leaky())(x))
