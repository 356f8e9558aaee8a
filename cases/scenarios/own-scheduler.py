# covers: paddle.optimizer.lr.LRScheduler
class Halving(paddle.optimizer.lr.LRScheduler):
    def get_lr(self):
        return self.base_lr * 0.5**self.last_epoch


scheduler, resumed = Halving(2.0), Halving(2.0)
out = [scheduler()]
scheduler.step()
resumed.set_state_dict(scheduler.state_dict())
resumed.step()
out += [scheduler(), resumed(), resumed.last_epoch]
