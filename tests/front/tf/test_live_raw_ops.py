"""Ops that TensorFlow's Python API no longer writes, or rarely does, against TensorFlow."""

import numpy as np
import pytest

import mo
from mo.errors import UnsupportedError
from tests.front.tf.live import agree, assert_matches, normal, traced

pytestmark = pytest.mark.frameworks

I32 = np.int32
X, IMAGE = normal(4, 3), normal(4, 5, 6, 2)


def test_ops_that_pass_their_input_on(tf):
    raw = tf.raw_ops

    def results(x):
        for op in raw.Snapshot, raw.GuaranteeConst, raw.DebugGradientIdentity, raw.PreventGradient:
            yield op(input=x * 2)
        yield raw.DeepCopy(x=x + 1)
        yield raw.CheckNumericsV2(tensor=x - 1, message="")
        yield raw.EnsureShape(input=-x, shape=[4, None])
        yield raw.Print(input=x * x, data=[tf.as_string(x)], first_n=0)

    agree(tf, results, X)


def test_maths(tf):
    raw = tf.raw_ops

    def results(x, y):
        yield raw.AccumulateNV2(inputs=[x, y, x], shape=x.shape)
        yield raw.BiasAddV1(value=x, bias=y[0])
        yield raw.ClipByValue(t=x, clip_value_min=-0.5, clip_value_max=0.2)
        yield raw.Inv(x=x)
        yield raw.Mod(x=x * 3, y=y)
        yield from (op(x=tf.round(x), y=tf.abs(y)) for op in (raw.Xlogy, raw.Xlog1py))
        yield raw.LogicalOr(x=x > 0, y=raw.LogicalNot(x=y > 0))
        yield raw.BatchMatMul(x=x[None], y=y[None], adj_x=True)
        whole = tf.cast(x[None] * 9, tf.int32)
        yield raw.BatchMatMulV3(x=whole, y=whole, Tout=tf.int32, adj_y=True)
        yield raw.LinSpace(start=x[0, 0], stop=y[0, 0], num=5)
        yield raw.LinSpace(start=x[0, 0], stop=y[0, 0], num=1)

    agree(tf, results, X, normal(4, 3, seed=1))


def test_shapes_and_diagonals(tf):
    raw = tf.raw_ops

    def results(x, order):
        yield from raw.ShapeN(input=[x, x[0]])
        yield raw.Rank(input=x)
        yield raw.BroadcastArgs(s0=order[:2] + 1, s1=[5, 1, 1])
        yield raw.InvertPermutation(x=order)
        yield raw.ConjugateTranspose(x=x, perm=[1, 0])
        yield raw.Gather(params=x, indices=order)
        yield from (raw.Diag(diagonal=x), raw.DiagPart(input=tf.reshape(tf.tile(x, [3, 1]), [2, 3, 2, 3])))
        yield from (raw.MatrixDiag(diagonal=x), raw.MatrixDiagPart(input=x))
        yield raw.MatrixSetDiag(input=x, diagonal=-x[3])
        yield raw.MatrixDiagV2(diagonal=x, k=0, num_rows=3, num_cols=5, padding_value=2.0)
        yield raw.MatrixDiagPartV2(input=tf.transpose(x), k=0, padding_value=0.0)
        yield raw.MatrixSetDiagV2(input=x, diagonal=-x[3], k=0)

    agree(tf, results, X, I32([2, 0, 3, 1]))


def test_selection(tf):
    raw = tf.raw_ops

    def results(x, ids):
        yield from raw.Unique(x=ids)
        yield from raw.ListDiff(x=ids, y=[0, 5])
        yield raw.InTopK(predictions=x, targets=ids, k=2)
        yield raw.LowerBound(sorted_inputs=[[0, 1, 2, 2]], values=ids[None])
        yield raw.SparseToDense(
            sparse_indices=[[0, 1], [2, 0]], output_shape=[3, 2], sparse_values=x[0, :2], default_value=7.0
        )
        yield raw.ParallelDynamicStitch(indices=[[3, 0, 4, 1], 2], data=[x, -x[0]])
        segments = {"data": x, "indices": ids, "segment_ids": [0, 0, 0, 2]}
        for name in ("Sum", "Mean", "SqrtN"):
            yield getattr(raw, f"SparseSegment{name}")(**segments)
            yield getattr(raw, f"SparseSegment{name}WithNumSegments")(**segments, num_segments=5)

    agree(tf, results, X, I32([2, 0, 2, 1]))


def test_windows(tf):
    raw = tf.raw_ops
    gamma, beta, mean, variance = normal(2), normal(2, seed=1), normal(2, seed=2), normal(2, seed=3) ** 2

    def results(x):
        yield raw.Conv(input=x, filter=normal(2, 3, 2, 3), strides=[1, 2, 1, 1], padding="SAME")
        yield raw.MaxPoolV2(input=x, ksize=[1, 2, 3, 1], strides=[1, 2, 1, 1], padding="SAME")
        yield raw.DepthwiseConv2dNativeBackpropInput(
            input_sizes=[4, 9, 11, 2], filter=normal(3, 2, 2, 1), out_backprop=x, strides=[1, 2, 2, 1], padding="SAME"
        )
        yield raw.SpaceToBatch(input=x, paddings=[[1, 0], [0, 2]], block_size=2)
        yield raw.BatchToSpace(input=x, crops=[[1, 0], [0, 2]], block_size=2)
        yield raw.FusedBatchNormV2(x=x, scale=gamma, offset=beta, mean=mean, variance=variance, is_training=False)[0]
        yield raw.LRN(input=x, depth_radius=1, bias=2, alpha=0.3, beta=0.7)

    agree(tf, results, IMAGE)


def test_a_gru_cell(tf):
    weights = {"w_ru": normal(5, 4), "w_c": normal(5, 2), "b_ru": normal(4), "b_c": normal(2)}
    agree(tf, lambda x, h: tf.raw_ops.GRUBlockCell(x=x, h_prev=h, **weights), X, normal(4, 2))


def test_fourier_transforms(tf):
    def results(x):
        z = tf.complex(x, x[::-1])
        spectrum = tf.signal.rfft3d(x)
        for y in tf.signal.ifft(z), tf.signal.fft2d(z), tf.signal.ifft3d(z), spectrum:
            yield from (tf.math.real(y), tf.math.imag(y))
        yield tf.signal.irfft3d(spectrum)

    agree(tf, results, normal(2, 4, 8))


def test_complex_constants_casts_and_parts_that_broadcast(tf):
    def results(x):
        z = tf.complex(x, x[0]) * tf.constant([1 + 2j, -1j, 3], tf.complex64) + tf.cast(x * 2, tf.complex64)
        return tf.math.real(z), tf.math.imag(z), tf.cast(z, tf.float32)

    agree(tf, results, X)


def test_one_number_picks_the_part_for_a_whole_tensor(tf):
    agree(tf, lambda x, part: tf.dynamic_partition(x, part, 2), X, I32(1))


def test_the_spatial_sizes_alone_shape_a_transposed_convolution(tf):
    window = {"filter": normal(3, 2, 3, 2), "strides": [1, 2, 2, 1], "padding": "SAME"}
    agree(tf, lambda x: [tf.raw_ops.Conv2DBackpropInput(input_sizes=[9, 12], out_backprop=x, **window)], IMAGE)


@pytest.mark.parametrize("bounds", [(0, 4, 1), (1, 5, 1), (0, 8, 2)])
def test_only_a_range_from_zero_takes_a_list_whole(tf, bounds):
    def results(x, stop):
        items = tf.raw_ops.TensorListFromTensor(tensor=tf.concat([x, -x], 0), element_shape=[3])
        rows = {"element_shape": [3], "element_dtype": tf.float32}
        indices = tf.range(bounds[0], stop, bounds[2])
        yield tf.raw_ops.TensorListGather(input_handle=items, indices=indices, **rows)
        yield tf.raw_ops.TensorListGather(input_handle=items, indices=indices[::-1], **rows)
        scattered = tf.raw_ops.TensorListScatter(tensor=x, indices=indices, element_shape=[3])
        yield tf.raw_ops.TensorListGetItem(input_handle=scattered, index=2, **rows)

    agree(tf, results, X, I32(bounds[1]))


@pytest.mark.parametrize("rows", [0, 2])
def test_a_tensor_as_a_condition_is_true_unless_it_is_empty(tf, rows):
    def results(x):
        then, otherwise = (tf.function(lambda x, k=k: x * k).get_concrete_function(x) for k in (2.0, 3.0))
        return tf.raw_ops.StatelessIf(
            cond=x[:rows] * 0, input=[x], Tout=[tf.float32], then_branch=then, else_branch=otherwise
        )

    agree(tf, results, X)


def test_lists(tf):
    raw, kind, row = tf.raw_ops, {"element_dtype": tf.float32}, {"element_shape": [3]}

    def stacked(items):
        return raw.TensorListStack(input_handle=items, **row, **kind)

    def results(x):
        items = raw.EmptyTensorList(max_num_elements=-1, **row, **kind)
        for at in (2, 0, 1):
            items = raw.TensorListPushBack(input_handle=items, tensor=x[at])
        fewer, last = raw.TensorListPopBack(input_handle=items, **row, **kind)
        yield from (stacked(items), stacked(fewer), last, raw.TensorListLength(input_handle=fewer))
        yield from (stacked(raw.TensorListResize(input_handle=items, size=size)) for size in (1, 5))
        yield from (raw.TensorListGather(input_handle=items, indices=at, **row, **kind) for at in ([2, 0], [0, 1]))
        yield stacked(raw.TensorListScatter(tensor=x, indices=[5, 0, 2, 1], **row))
        yield from (
            stacked(raw.TensorListScatterV2(tensor=x, indices=[0, 1, 2, 3], num_elements=n, **row)) for n in (-1, 6)
        )
        yield stacked(raw.TensorListScatterIntoExistingList(input_handle=items, tensor=-x[:2], indices=[3, 0]))
        yield from raw.TensorListConcat(input_handle=items, **row, **kind)
        yield from raw.TensorListConcatV2(input_handle=fewer, leading_dims=tf.zeros(0, tf.int64), **row, **kind)

    agree(tf, results, X)


def test_a_case_with_state(tf):
    def branches(x):
        return [tf.function(lambda x, k=k: x * k).get_concrete_function(x) for k in (2.0, 3.0, 4.0)]

    def results(x, n):
        return tf.raw_ops.Case(branch_index=n, input=[x], Tout=[tf.float32], branches=branches(x))

    for n in (-1, 0, 1, 7):
        agree(tf, results, X, I32(n))


def graph_of(tf, build):
    """A TensorFlow 1 graph of the input x and the outputs y0, y1 and so on, and their values for X."""
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, X.shape, "x")
        outputs = [tf.identity(y, f"y{at}") for at, y in enumerate(build(x))]
        with tf.compat.v1.Session() as session:
            return graph.as_graph_def(), session.run(outputs, {x: X})


def assert_graph_matches(tf, definition, want):
    assert_matches(definition, [X], want, output=",".join(f"y{at}" for at in range(len(want))))


@pytest.mark.parametrize("prefix", ["", "Ref"])
def test_switches_that_no_conditional_closes(tf, prefix):
    """The kernels for references take variables alone, so those nodes get their names after the run."""
    raw = tf.raw_ops

    def build(x):
        taken = raw.Switch(data=x, pred=raw.LoopCond(input=True))[1] if prefix else raw.Switch(data=x, pred=False)[0]
        never = raw.Switch(data=x * 2, pred=tf.constant(True))[0]
        return [-taken, *raw.Merge(inputs=[never, x * 3])]

    definition, want = graph_of(tf, build)
    for node in definition.node:
        if node.op in ("Switch", "Merge", "Identity"):
            node.op = prefix + node.op
    assert_graph_matches(tf, definition, want)


def test_the_rows_of_an_array_are_joined(tf):
    raw = tf.raw_ops

    def build(x):
        handle, flow = raw.TensorArrayV3(size=2, dtype=tf.float32)
        for at, rows in enumerate((x[:1], -x)):
            flow = raw.TensorArrayWriteV3(handle=handle, index=at, value=rows, flow_in=flow)
        return raw.TensorArrayConcatV3(handle=handle, flow_in=flow, dtype=tf.float32)

    assert_graph_matches(tf, *graph_of(tf, build))


def test_ops_whose_kernels_are_gone(tf):
    """Each is written as its successor, which gives the numbers, and is then renamed."""
    gamma, beta, mean, variance = normal(3), normal(3, seed=1), normal(3, seed=2), normal(3, seed=3) ** 2

    def build(x):
        yield from tf.raw_ops.TopKV2(input=x, k=2, name="top")
        for name, scale in ("scaled", gamma), ("plain", None):
            moments = [tf.constant(value, name=f"{name}{at}") for at, value in enumerate((mean, variance, beta, gamma))]
            yield tf.identity(tf.nn.batch_normalization(x, *moments[:3], scale, 0.1), name)

    definition, want = graph_of(tf, build)
    for node in definition.node:
        if node.op == "Const":
            node.op = "HostConst"
        elif node.name == "top":
            node.op, node.attr["k"].i = "TopK", 2
            del node.input[1]
        elif node.name in ("scaled", "plain"):
            node.op, node.input[:] = "BatchNormWithGlobalNormalization", ["x", *(f"{node.name}{at}" for at in range(4))]
            node.attr["variance_epsilon"].f, node.attr["scale_after_normalization"].b = 0.1, node.name == "scaled"
    assert_graph_matches(tf, definition, want)


def test_rows_of_a_variable(tf, tmp_path):
    module = tf.Module()
    module.table = tf.Variable(normal(5, 3))
    look_up = tf.function(lambda at: [module.table.sparse_read(at), module.table.gather_nd(at)], autograph=False)
    tf.saved_model.save(module, tmp_path, look_up.get_concrete_function(tf.TensorSpec([2, 2], tf.int32)))
    at = I32([[4, 0], [1, 2]])
    assert_matches(tmp_path, [at], [y.numpy() for y in look_up(at)], compress_to_fp16=False)


@pytest.mark.parametrize("op", ["FakeParam", "OptionalNone", "OptionalFromValue"])
def test_what_only_serves_gradients_is_refused(tf, op):
    def results(x):
        if op == "FakeParam":
            return [x + tf.raw_ops.FakeParam(dtype=tf.float32, shape=[])]
        return [tf.raw_ops.OptionalNone() if op == "OptionalNone" else tf.raw_ops.OptionalFromValue(components=[x])]

    with pytest.raises(UnsupportedError, match=f"{op} only serves gradients"):
        mo.convert_model(traced(tf, results, [X]))
