# covers: paddle.save, paddle.load
import tempfile

trained, fresh = paddle.nn.BatchNorm1D(2), paddle.nn.BatchNorm1D(2)
trained(paddle.to_tensor([[1.0, -2.0], [3.0, 6.0]]))
with tempfile.TemporaryDirectory() as folder:
    paddle.save(trained.state_dict(), folder + "/model.pdparams")
    fresh.set_state_dict(paddle.load(folder + "/model.pdparams"))
out = [*fresh.state_dict(), *(member.numpy() for member in fresh.state_dict().values())]
