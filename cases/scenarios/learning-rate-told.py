# covers: paddle.optimizer.Optimizer
w = paddle.create_parameter([1], "float32")
optimizer = paddle.optimizer.SGD(0.5, parameters=[w])
out = [optimizer.get_lr()]
optimizer.set_lr(0.25)
out.append(optimizer.get_lr())
scheduler = paddle.optimizer.lr.PiecewiseDecay([1], [2.0, 4.0])
optimizer.set_lr_scheduler(scheduler)
out.append(optimizer.get_lr())
scheduler.step()
out += [optimizer.get_lr(), optimizer.state_dict()["LR_Scheduler"]["last_epoch"]]
