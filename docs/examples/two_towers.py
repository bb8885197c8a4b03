"""Splits each batch between two GPUs, and shows what goes where and what is copied.

Without two GPUs, run it with SCOPES_SIMULATED_GPUS=2.
"""

import numpy as np

import scopes.compat.v1 as tf

tf.disable_v2_behavior()
if len(tf.config.list_logical_devices("GPU")) < 2:
    raise SystemExit(__doc__)

with tf.device("GPU:0"):
    weights = tf.get_variable("weights", [3, 1], initializer=tf.zeros_initializer())
optimizer, inputs, losses, gradients = tf.train.AdamOptimizer(0.1), [], [], []
for index in range(2):
    with tf.device(f"GPU:{index}"), tf.name_scope(f"tower{index}"):
        inputs.append(x := tf.placeholder(tf.float32, [None, 3]))
        target = tf.reduce_sum(x, 1, keepdims=True)
        losses.append(tf.reduce_mean(tf.square(x @ weights - target), name="loss"))
        gradients += tf.gradients(losses[-1], weights)
train = optimizer.apply_gradients([(tf.add_n(gradients) / 2, weights)])

with tf.Session() as session:
    for each in (weights, optimizer.get_slot(weights, "m"), *losses):
        print(f"{each.op.name:14} {tf.explain(each, session).placement.value}")
    session.run(tf.global_variables_initializer())
    for _ in range(200):
        before = tf.config.experimental.get_copy_counts()
        _, loss = session.run(
            [train, losses[0]], {x: np.random.randn(16, 3) for x in inputs}
        )
    copies = np.subtract(tf.config.experimental.get_copy_counts(), before)

print(
    "each step copies {} feeds in, {} fetch out, and {} tensors between GPUs".format(
        *copies
    )
)
print(f"loss {loss:.3f}")
