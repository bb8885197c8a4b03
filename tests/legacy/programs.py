"""Small TensorFlow 1 programs, and a way to record what each builds and computes.

expected.json is what TensorFlow 1.14 gives. To write it anew, run this file with an
interpreter that has TensorFlow 1.14, which is why it keeps to Python 3.7.
"""

import functools
import json
import os
import zlib

import numpy as np

EXPECTED = os.path.join(os.path.dirname(os.path.abspath(__file__)), "expected.json")
COLLECTIONS = (
    "trainable_variables local_variables model_variables moving_average_variables"
)

LAYERS = [
    "L.dense(L.dense(seq, 3, tf.nn.relu), 2, use_bias=False)",
    "L.dense(L.dense(x, 3, name='a'), 3, name='a', reuse=True)",
    "L.dense(x, 2, kernel_regularizer=C.l2_regularizer(0.5), activity_regularizer=C.l1_regularizer(0.5), trainable=False, kernel_initializer=tf.ones_initializer())",
    "[L.Dense(2)(x), L.Dense(2)(x), L.Dense(2, name='d')(x), L.dense(x, 2)]",
    "L.conv1d(seq, 2, 2, 2, 'same')",
    "L.conv1d(seq, 2, 2, padding='valid', dilation_rate=2)",
    "L.conv2d(L.conv2d(image, 2, 3, 2, 'same', activation=tf.tanh), 1, 1)",
    "L.conv2d(image, 2, [2, 1], dilation_rate=2)",
    "L.conv3d(image[:, None], 1, [1, 2, 2], 2)",
    "L.conv2d_transpose(image, 1, 3, 2, 'same')",
    "L.conv2d_transpose(image, 1, [1, 3], 2)",
    "L.conv3d_transpose(image[:, None], 1, 2)",
    "L.separable_conv2d(image, 2, 2, depth_multiplier=2)",
    "[L.max_pooling2d(image, 3, 2, 'same'), L.average_pooling2d(image, 2, 1)]",
    "[L.max_pooling1d(seq, 2, 1), L.average_pooling1d(seq, 2, 2, 'same')]",
    "[L.flatten(image), L.dropout(x, 0.5), L.dropout(x, 0.5, training=no)]",
    "L.dropout(image, 0.5, seed=3, training=True)",
    "[L.batch_normalization(x), L.batch_normalization(x, training=True)]",
    "L.batch_normalization(image, momentum=0.5, training=True)",
    "L.batch_normalization(image, momentum=0.5, training=yes, scale=False)",
    "L.batch_normalization(image, training=no, center=False)",
    "L.batch_normalization(image, momentum=0.5, training=True, fused=False)",
    "L.batch_normalization(seq, 1, 0.5, training=yes)",
    "L.batch_normalization(x, momentum=0.5, training=True, trainable=False)",
    "C.fully_connected(C.fully_connected(seq, 3), 2, None, scope='out')",
    "C.fully_connected(x, 2, normalizer_fn=C.batch_norm, weights_regularizer=C.l2_regularizer(0.5))",
    "C.conv2d(C.convolution2d(image, 2, 3, 2), 1, 1, padding='VALID', biases_initializer=None)",
    "C.conv2d(image, 2, 2, rate=2, normalizer_fn=C.layer_norm)",
    "C.conv2d_transpose(image, 1, 3, 2)",
    "[C.max_pool2d(image, 2), C.avg_pool2d(image, 3, 1, 'SAME'), C.flatten(image)]",
    "C.batch_norm(image, 0.5, scale=True)",
    "C.batch_norm(x, 0.5, scale=True, is_training=yes)",
    "C.batch_norm(seq, 0.5, scale=True, trainable=False)",
    "C.batch_norm(image, 0.5, zero_debias_moving_mean=True)",
    "C.batch_norm(image, 0.5, updates_collections=None, scope='bn')",
    "C.batch_norm(image, is_training=False)",
    "[C.layer_norm(image), C.layer_norm(seq, begin_norm_axis=-1, begin_params_axis=-1)]",
    "C.instance_norm(image)",
    "[C.dropout(x, 0.5, is_training=False), C.one_hot_encoding([1, 0], 3)]",
    "C.repeat(x, 2, C.fully_connected, 2, scope='deep')",
    "C.apply_regularization(C.l1_l2_regularizer(0.5, 0.25), [x, seq])",
    "with_arg_scope(tf, x)",
    "tf.losses.get_total_loss() if [tf.losses.mean_squared_error(x, L.dense(x, 3, kernel_regularizer=tf.nn.l2_loss))] else 0",
    "tf.metrics.accuracy([1, 2], [1, 3])[1] + tf.metrics.mean(x, [[1.0], [3.0]])[1]",
]
RECURRENT = [
    *(
        "tf.nn.dynamic_rnn(%s, seq, [3, 1], dtype=tf.float32)" % cell
        for cell in [
            "R.BasicRNNCell(2)",
            "R.BasicLSTMCell(2)",
            "R.BasicLSTMCell(2, 0.5, False)",
            "R.GRUCell(2)",
            "R.LSTMCell(2, True, 0.5, num_proj=1, proj_clip=0.25)",
            "R.MultiRNNCell([R.GRUCell(2), R.ResidualWrapper(R.BasicLSTMCell(2))])",
            "R.DropoutWrapper(R.LSTMCell(2, name='inner'))",
        ]
    ),
    "tf.nn.dynamic_rnn(R.GRUCell(3), seq, initial_state=tf.ones([3, 3]), time_major=True, scope='s')",
    "tf.nn.bidirectional_dynamic_rnn(R.GRUCell(2), R.GRUCell(1), seq, [2, 3], dtype=tf.float32)",
    "R.static_rnn(R.BasicLSTMCell(2), tf.unstack(seq, axis=1), dtype=tf.float32, sequence_length=[1, 2])",
    "R.static_bidirectional_rnn(R.BasicLSTMCell(2), R.BasicRNNCell(1), tf.unstack(seq, axis=1), dtype=tf.float32)",
    "R.GRUCell(3)(x, R.GRUCell(3)(x, x, scope='first')[1])",
]
SCOPES = [
    "nested_scopes(tf, x)",
    "templates(tf, x)",
    "getters(tf, x)",
    "averages(tf, x)",
]
OPTIMIZERS = [
    "trained(tf, x, tf.train.%s, %s)" % (optimizer, is_resource)
    for optimizer in [
        "GradientDescentOptimizer(0.1)",
        "MomentumOptimizer(0.1, 0.9)",
        "MomentumOptimizer(0.1, 0.9, use_nesterov=True)",
        "AdamOptimizer(0.1)",
        "AdagradOptimizer(0.1)",
        "AdadeltaOptimizer(1.0, epsilon=0.01)",
        "RMSPropOptimizer(0.1, momentum=0.5)",
        "RMSPropOptimizer(0.1, centered=True, name='Own')",
        "FtrlOptimizer(0.1, -0.5, 0.1, 0.01, 0.02, l2_shrinkage_regularization_strength=0.1)",
        "ProximalAdagradOptimizer(0.1, 0.1, 0.1, 0.2)",
        "ProximalGradientDescentOptimizer(0.1, 0.1, 0.2)",
    ]
    for is_resource in [False, True]
]
SCHEDULES = [
    "[tf.train.%s for s in map(tf.constant, [0, 3, 10, 17])]" % schedule
    for schedule in [
        "exponential_decay(0.5, s, 4, 0.5, True)",
        "natural_exp_decay(0.5, s, 4, 0.5)",
        "inverse_time_decay(0.5, s, 4, 0.5)",
        "polynomial_decay(0.5, s, 10, 0.1, 2.0)",
        "polynomial_decay(0.5, s, 10, cycle=True)",
        "piecewise_constant(s, [3, 10], [0.5, 0.25, 0.125])",
        "cosine_decay(0.5, s, 12, 0.1)",
        "cosine_decay_restarts(0.5, s, 4, 2.0, 0.5, 0.1)",
        "linear_cosine_decay(0.5, s, 12)",
    ]
]
INITIALIZERS = [
    "%s([3, 2, 2])" % initializer
    for initializer in [
        "tf.glorot_uniform_initializer(seed=1)",
        "tf.glorot_normal_initializer(seed=1)",
        "tf.variance_scaling_initializer(2.0, 'fan_out', seed=1)",
        "tf.orthogonal_initializer(2.0, seed=1)",
        "tf.uniform_unit_scaling_initializer(2.0, seed=1)",
        "tf.truncated_normal_initializer(1.0, 2.0, seed=1)",
        "tf.random_normal_initializer(seed=1)",
        "tf.random_uniform_initializer(seed=1)",
        "tf.initializers.he_normal(seed=1)",
        "tf.initializers.lecun_uniform(seed=1)",
        "C.xavier_initializer(seed=1)",
        "C.xavier_initializer(False, seed=1)",
        "C.variance_scaling_initializer(seed=1)",
        "tf.constant_initializer([1, 2])",
    ]
]
PROGRAMS = LAYERS + RECURRENT + SCOPES + OPTIMIZERS + SCHEDULES + INITIALIZERS


def with_arg_scope(tf, x):
    layers, arg_scope = tf.contrib.layers, tf.contrib.framework.arg_scope
    with arg_scope([layers.fully_connected], num_outputs=2, activation_fn=None) as kept:
        with arg_scope([layers.fully_connected], biases_initializer=None):
            x = layers.fully_connected(x)
    with arg_scope(kept):
        return layers.fully_connected(x, activation_fn=tf.tanh)


def nested_scopes(tf, x):
    found = []
    for _ in range(2):
        with tf.variable_scope("a", reuse=tf.AUTO_REUSE) as outer, tf.name_scope("ops"):
            found += [tf.get_variable("v", [3]), tf.Variable(x, name="plain")]
            for _ in range(2):
                with tf.variable_scope(None, "block"):
                    found.append(tf.get_variable("w", [3]))
        with tf.variable_scope(None, "b"):
            with tf.variable_scope(outer), tf.variable_scope(None, "block"):
                found += [tf.get_variable("w", [3]), tf.Variable(x, name="plain")]
            with tf.variable_scope(outer, auxiliary_name_scope=False):
                found.append(tf.Variable(x, name="bare"))
            with tf.variable_scope(""), tf.variable_scope("c/d"):
                found.append(tf.get_local_variable("e", initializer=x))
    return [x * v for v in found]


def templates(tf, x):
    def scaled(x):
        return tf.layers.dense(x, 3) * tf.get_variable("w", [3])

    first = tf.make_template("t", scaled)
    with tf.variable_scope("made"):
        second = tf.make_template("t", scaled, create_scope_now_=True)
    with tf.variable_scope("called"):
        x = second(first(x))
    return first(tf.make_template("t", scaled)(x))


def getters(tf, x):
    def renamed(suffix, getter, name, **kwargs):
        return getter(name + suffix, **kwargs)

    halves = tf.fixed_size_partitioner(2)
    with tf.variable_scope("a", custom_getter=functools.partial(renamed, "_a")):
        with tf.variable_scope(
            "b",
            regularizer=tf.nn.l2_loss,
            custom_getter=functools.partial(renamed, "_b"),
        ):
            x *= tf.get_variable("w", [3])
    with tf.variable_scope("p", partitioner=halves, dtype=tf.float32):
        table = tf.get_variable("table", [5, 3])
    return [x * tf.nn.embedding_lookup(table, [4, 1]), tf.identity(table)]


def averages(tf, x):
    w = tf.get_variable("w", initializer=x[0])
    y = tf.reduce_sum(x * w.read_value(), name="y")
    step = tf.train.get_or_create_global_step()
    for average in [
        tf.train.ExponentialMovingAverage(0.9, step),
        tf.train.ExponentialMovingAverage(0.5, zero_debias=True, name="Debiased"),
    ]:
        tf.add_to_collection("steps", average.apply([w, y]))
    return y


def trained(tf, x, optimizer, is_resource):
    with tf.variable_scope("model", use_resource=is_resource):
        rows = tf.gather(tf.get_variable("table", [4, 3]), [2, 0, 2])
        loss = tf.reduce_sum(tf.tanh(tf.matmul(x * tf.get_variable("w", [3]), rows)))
    step = optimizer.minimize(loss, tf.train.get_or_create_global_step())
    tf.add_to_collection("steps", step)
    return loss


def drawn(name, shape):
    rng = np.random.RandomState(zlib.crc32(name.encode()))
    return rng.uniform(-1, 1, shape).astype(np.float32)


def brief(array):
    """Returns the shape, and two sums that any wrong element would change."""
    flat = np.ravel(array).astype(np.float64)
    sums = np.abs(flat).sum(), flat.dot(drawn("weights", flat.size))
    return [list(np.shape(array))] + [round(float(each), 5) for each in sums]


def record(tf, program):
    """Returns the names of the variables, and numbers from before and after 3 steps."""
    with tf.Graph().as_default(), tf.Session() as session:
        shapes = {"x": [2, 3], "seq": [2, 3, 2], "image": [2, 4, 4, 2]}
        names = {key: tf.constant(drawn(key, shape)) for key, shape in shapes.items()}
        inputs = list(names.values())
        names.update(
            globals(), tf=tf, L=tf.layers, C=tf.contrib.layers, R=tf.contrib.rnn
        )
        names.update(yes=tf.placeholder_with_default(True, []))
        names.update(no=tf.placeholder_with_default(False, []))
        outputs = tf.contrib.framework.nest.flatten(eval(program, names))
        trained_ = tf.trainable_variables()
        grads = tf.gradients([tf.sin(y) for y in outputs], inputs + trained_)
        grads = [tf.convert_to_tensor(g) for g in grads if g is not None]
        variables = tf.global_variables()
        session.run(
            [tf.global_variables_initializer(), tf.local_variables_initializer()]
        )
        for v in trained_:
            v.load(drawn(v.name, v.shape.as_list()), session)
        values = session.run(
            outputs + grads + tf.get_collection("regularization_losses")
        )
        for _ in range(3):
            session.run(tf.get_collection("update_ops") + tf.get_collection("steps"))
        values += session.run(variables)
        found = {
            key: [v.name for v in tf.get_collection(key)] for key in COLLECTIONS.split()
        }
        found.update(
            variables=[v.name for v in variables], values=list(map(brief, values))
        )
        return {key: each for key, each in found.items() if each}


if __name__ == "__main__":
    import tensorflow

    lines = [
        "%s: %s" % (json.dumps(each), json.dumps(record(tensorflow, each)))
        for each in PROGRAMS
    ]
    with open(EXPECTED, "w") as file:
        file.write("{\n%s\n}\n" % ",\n".join(lines))
