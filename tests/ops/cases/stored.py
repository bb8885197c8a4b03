"""The ops that only stored graphs hold, by way of `raw_ops`."""

import numpy as np

from tests.ops.table import Table, ints, positive, real, unit


def mirrored_back(x):
    total = np.zeros(len(x) - 3)
    np.add.at(total, np.pad(np.arange(len(total)), (1, 2), "reflect"), x)
    return total


def near(x):
    padded = np.pad(x, [(0, 0)] * 3 + [(1, 1)])
    return padded[..., :-2] + x + padded[..., 2:]


def response_grad(g, x, y):
    norm = 1 + near(x * x)
    return g / np.sqrt(norm) - x * near(g * y / norm)


def norm_grad(g, x, scale, is_training):
    normal = (x - x.mean((0, 1, 2))) / np.sqrt(x.var((0, 1, 2)) + 1e-4)
    slope = g - is_training * (
        g.mean((0, 1, 2)) + normal * (g * normal).mean((0, 1, 2))
    )
    of_x = slope * scale / np.sqrt(x.var((0, 1, 2)) + 1e-4)
    return of_x, (g * normal).sum((0, 1, 2)), g.sum((0, 1, 2))


def fused_grad(tf, version, g, x, is_training):
    g, x = tf.cast(g, tf.float32), tf.cast(x, tf.float32)
    spares = [*tf.nn.moments(x, [0, 1, 2]), 0.0][: 3 if version == "V3" else 2]
    return getattr(tf.raw_ops, f"FusedBatchNormGrad{version}")(
        y_backprop=g,
        x=x,
        scale=[1.0, 2.0],
        is_training=is_training,
        **{f"reserve_space_{i + 1}": each for i, each in enumerate(spares)},
    )[:3]


def through_array(tf, x, how):
    """Doubles the rows of `x` on their way through one of TensorFlow 1's arrays."""
    raw, dtype = tf.raw_ops, {"dtype": x.dtype}
    if tf.__name__ == "tensorflow":  # which has these only in graphs
        return x + x
    handle, flow = raw.TensorArrayV3(size=2, **dtype)

    def at(flow):
        return {"handle": handle, "flow_in": flow}

    if how == "rows":
        flow = raw.TensorArrayScatterV3(indices=[1, 0], value=x, **at(flow))
        rows = tf.range(raw.TensorArraySizeV3(**at(flow)))[::-1]
        return raw.TensorArrayGatherV3(indices=rows, **at(flow), **dtype) * 2
    if how == "item":
        flow = raw.TensorArrayWriteV3(index=1, value=x, **at(flow))
        return tf.add(
            *(raw.TensorArrayReadV3(index=1, **at(flow), **dtype) for _ in "ab")
        )
    flow = raw.TensorArraySplitV3(value=x, lengths=np.int64([2, 0]), **at(flow))
    return raw.TensorArrayConcatV3(**at(flow), **dtype)[0] * 2


def optional(tf, x):
    raw = tf.raw_ops
    held = tf.cond(
        tf.size(x) > 0, lambda: raw.OptionalFromValue(components=[x]), raw.OptionalNone
    )
    return raw.OptionalGetValue(
        optional=held, output_types=[x.dtype], output_shapes=[None]
    )


def held(tf, x):
    return tf.Variable(x, shape=tf.TensorShape(None)).handle


def gathered(tf, x, i):
    """Returns rows of a variable, and the gradient of their squares."""
    v = tf.Variable(tf.cast(x, tf.float64), shape=tf.TensorShape(None))
    with tf.GradientTape() as tape:
        tape.watch(v)
        rows = tf.raw_ops.ResourceGather(resource=v.handle, indices=i, dtype=v.dtype)
        squares = rows * rows
    grad = tape.gradient(squares, v)
    return rows, tf.math.unsorted_segment_sum(grad.values, grad.indices, 2)


check = Table(
    gathered,
    mirrored_back,
    near,
    response_grad,
    norm_grad,
    fused_grad,
    through_array,
    optional,
    held,
)
matrix, image = real(2, 3), real(2, 3, 2, 2)
boxes = np.float32(
    [[0, 0, 1, 1], [0, 0.1, 1, 1.1], [2, 2, 1, 1], [0, 0, 0, 0], [5, 5, 6, 6]]
)
scores = np.float32([0.8, 0.9, 0.3, 0.3, -1])


def raw(call, reference, smooth=True, **inputs):
    check(f"tf.raw_ops.{call}", reference, smooth, **inputs)


raw("Snapshot(input=x)", "x", x=matrix)
raw("PreventGradient(input=x)", "x", False, x=matrix)
raw("Inv(x=x)", "1 / x", x=positive(3))
raw("Rint(x=x)", "np.rint(x)", x=matrix)
raw("Mod(x=x, y=y)", "np.fmod(x, y)", False, x=ints([7, -7]), y=ints([2, 3]))
raw(
    "BatchMatMul(x=x, y=y, adj_y=True)",
    "x @ y.swapaxes(1, 2)",
    x=real(2, 1, 3),
    y=real(2, 2, 3),
)
raw("Gather(params=x, indices=i)", "x[i]", x=matrix, i=ints([[1, 1, 0]]))
raw("Concat(concat_dim=1, values=[x, y])", "np.hstack([x, y])", x=matrix, y=real(2, 1))
raw("TopK(input=x, k=2)[0]", "-np.sort(-x)[:, :2]", x=matrix)
raw(
    "InTopK(predictions=p, targets=t, k=2)",
    "np.array([True, False])",
    p=np.float32([[1, 2, 3]] * 2),
    t=ints([1, 0]),
)
raw(
    "SpaceToBatch(input=x, paddings=[[0, 0]] * 2, block_size=2)",
    "x.reshape(4, 1, 1, 1)",
    x=real(1, 2, 2, 1),
)
raw(
    "BatchToSpace(input=x, crops=[[0, 0]] * 2, block_size=2)",
    "x.reshape(1, 2, 2, 1)",
    x=real(4, 1, 1, 1),
)

for name, slope in {"Tanh": "1 - y * y", "Sigmoid": "y * (1 - y)"}.items():
    raw(f"{name}Grad(y=y, dy=g)", f"g * ({slope})", y=unit(3), g=real(3))
for name, slope in {
    "Sqrt": "0.5 / y",
    "Rsqrt": "-0.5 * y**3",
    "Reciprocal": "-y * y",
    "Inv": "-y * y",
}.items():
    raw(f"{name}Grad(y=y, dy=g)", f"g * ({slope})", y=unit(3), g=real(3))
for name, given, slope in [
    ("Relu6", "features", "(x > 0) & (x < 6)"),
    ("Elu", "outputs", "np.where(x < 0, x + 1, 1)"),
    ("Selu", "outputs", "np.where(x < 0, x + 1.7580993408473766, 1.0507009873554805)"),
    ("Softplus", "features", "1 / (1 + np.exp(-x))"),
    ("Softsign", "features", "(1 + abs(x)) ** -2"),
    ("LeakyRelu", "features", "np.where(x > 0, 1, 0.2)"),
]:
    raw(
        f"{name}Grad(gradients=g, {given}=x)",
        f"g * ({slope})",
        g=matrix,
        x=matrix,
    )
raw("BiasAddGrad(out_backprop=x)", "x.sum((0, 1, 2))", x=image)
raw("BiasAddGrad(out_backprop=x, data_format='NCHW')", "x.sum((0, 2, 3))", x=image)
raw(
    "ConcatOffset(concat_dim=1, shape=[a, a, a])",
    "([0, 0], [0, 3], [0, 6])",
    a=ints([2, 3]),
)
for version, is_training in [("", True), ("V2", False), ("V3", True)]:
    check(
        f"fused_grad(tf, {version!r}, g, x, {is_training})",
        f"norm_grad(g, x, [1, 2], {is_training})",
        False,
        g=np.float32(np.cos(np.arange(24)).reshape(2, 3, 2, 2)),
        x=np.float32(np.sin(np.arange(24)).reshape(2, 3, 2, 2)),
    )
raw(
    "ResizeNearestNeighborGrad(grads=x, size=[1, 2])",
    "x.sum(1, keepdims=True)",
    False,
    x=image,
)
raw(
    "MirrorPadGrad(input=x, paddings=[[1, 2]], mode='REFLECT')",
    "mirrored_back(x)",
    x=real(7),
)
raw("LRN(input=x, depth_radius=1)", "x / np.sqrt(1 + near(x * x))", x=real(1, 1, 2, 4))
raw(
    "LRNGrad(input_grads=g, input_image=x, output_image=tf.nn.lrn(x, 1), depth_radius=1)",
    "response_grad(g, x, x / np.sqrt(1 + near(x * x)))",
    False,
    g=image,
    x=image,
)

raw(
    "Selu(features=x)",
    "1.0507009873554805 * np.where(x < 0, 1.6732632423543772 * np.expm1(x), x)",
    x=matrix,
)
raw(
    "ClipByValue(t=x, clip_value_min=-y, clip_value_max=y)",
    "np.clip(x, -y, y)",
    x=matrix,
    y=unit(2, 3),
)
raw(
    "BatchNormWithGlobalNormalization(t=x, m=m, v=v, beta=b, gamma=s, variance_epsilon=0.5, "
    "scale_after_normalization=True)",
    "(x - m) * s / np.sqrt(v + 0.5) + b",
    x=image,
    m=real(2),
    v=positive(2),
    b=real(2),
    s=real(2),
)
for equation, a, b in [
    ("abc,cd->da", real(2, 2, 3), real(3, 2)),
    ("...i,...ij->...j", real(2, 1, 3), real(2, 3, 2)),
]:
    raw(
        f"Einsum(inputs=[a, b], equation={equation!r})",
        f"np.einsum({equation!r}, a, b)",
        a=a,
        b=b,
    )
raw(
    "LinSpace(start=a, stop=b, num=4)",
    "np.linspace(a, b, 4)",
    False,
    a=real(),
    b=real(),
)
raw(
    "SparseToDense(sparse_indices=i, output_shape=[3], sparse_values=x, default_value=y)",
    "np.array([x[0], y, x[1]])",
    False,
    i=ints([0, 2]),
    x=real(2),
    y=real(),
)
raw(
    "SegmentSum(data=x, segment_ids=i)",
    "np.array([0, x[0] + x[1], x[2]])",
    x=real(3),
    i=ints([1, 1, 2]),
)
raw("BroadcastArgs(s0=a, s1=b)", "np.array([2, 3])", a=ints([2, 1]), b=ints([3]))
raw("ToBool(input=a)", "np.array(False)", a=ints(0))
check(
    "gathered(tf, x, i)",
    "x[i], x * [[0], [4]]",
    smooth=False,
    x=matrix,
    i=ints([1, 1]),
)
raw("VariableShape(input=held(tf, x))", "np.array(x.shape)", x=matrix)
raw(
    "TensorListElementShape(shape_type=tf.int32, input_handle=tf.raw_ops.TensorListReserve("
    "element_shape=a, num_elements=1, element_dtype=tf.int32))",
    "a",
    a=ints([-1, 2]),
)
check("optional(tf, a)", "a", a=ints([1, 2]))
for how in ["rows", "item", "split"]:
    check(f"through_array(tf, x, {how!r})", "x * 2", x=matrix)

limited = "boxes=b, scores=s, max_output_size=4, iou_threshold=0.5"
for call, chosen in [
    (f"({limited})", "[1, 2, 3, 4]"),
    (f"V2({limited})", "[1, 2, 3, 4]"),
    (f"V3({limited}, score_threshold=0.3)", "[1]"),
    (
        f"V4({limited}, score_threshold=0.0, pad_to_max_output_size=True)",
        "([1, 2, 3, 0], 3)",
    ),
]:
    raw(f"NonMaxSuppression{call}", chosen, b=boxes, s=scores)
for options, want in [
    ("crop_size=[1, 3]", "[[[[2.5], [3], [3.5]]], [[[2.5], [0], [0]]]]"),
    (
        "crop_size=[2, 1], method='nearest', extrapolation_value=9",
        "[[[[2]], [[5]]], [[[9]], [[9]]]]",
    ),
]:
    raw(
        f"CropAndResize(image=x, boxes=b, box_ind=[0, 0], {options})",
        f"np.array({want})",
        x=np.arange(6, dtype=np.uint8).reshape(1, 2, 3, 1),
        b=np.float32([[0.2, 0.5, 0.8, 1], [0, 0.5, 1, 2]]),
    )

raw(
    "StringJoin(inputs=[a, 'c'], separator='-')",
    "np.array([b'a-c', b'-c'])",
    a=np.array([b"a", b""], object),
)
raw(
    "StaticRegexFullMatch(input=a, pattern='^s3://.*')",
    "[True, False]",
    a=np.array([b"s3://a", b"/s3://"], object),
)
raw(
    "ShardedFilename(basename='a', shard=i, num_shards=2)",
    "np.array(b'a-00001-of-00002')",
    i=ints(1),
)
