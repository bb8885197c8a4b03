"""Lifts variables out of a traced function, trains them, and asks where they came from."""

import scopes as tf


class Line(tf.Module):
    """Makes its variables on its first call, once it knows the input's width."""

    slope = offset = None

    def __call__(self, x):
        if self.slope is None:
            with self.name_scope, tf.device("CPU:0"), tf.init_scope():
                self.slope = tf.Variable(tf.zeros([x.shape[-1], 1]), name="slope")
                self.offset = tf.Variable(0.0, name="offset")
        return x @ self.slope + self.offset


line = Line()


@tf.function
def train(x, y):
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.square(line(x) - y))
    grads = tape.gradient(loss, line.variables)
    for variable, grad in zip(line.variables, grads, strict=True):
        variable.assign_sub(0.1 * grad)
    return loss


x = tf.random.normal([256, 1], seed=1)
for step in range(101):
    loss = train(x, 3 * x - 1)
    if step % 25 == 0:
        print(f"step {step:3}  loss {loss:.6f}")

print(f"\n{tf.explain(line.slope)}\n")
print(f"learned y = {float(line.slope):.2f} x - {-float(line.offset):.2f}")
