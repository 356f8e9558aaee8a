# covers: paddle.optimizer.Adam, paddle.nn.Embedding
embedding = paddle.nn.Embedding(2, 1, sparse=True)
embedding.weight.set_value(np.array([[1.0], [2.0]], "float32"))
optimizer = paddle.optimizer.Adam(0.5, parameters=embedding.parameters())
embedding(paddle.to_tensor(np.array([0], "int64"))).sum().backward()
optimizer.step()
out = [embedding.weight.numpy()]
