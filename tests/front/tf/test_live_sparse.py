"""Sparse tensors, counts and hash tables against TensorFlow."""

import numpy as np
import pytest

import mo
from mo.errors import UnsupportedError
from tests.front.tf.live import agree, assert_matches, normal, traced

pytestmark = pytest.mark.frameworks

IDS = np.int64([[3, 0, 1, 3], [0, 0, 0, 0], [6, 2, 0, 2]])
KEYS = np.int64([40, -7, 3, 2**30 + 1, 2**30 + 2, 0, 12])
WANTED = np.int64([[3, 4, -7, -8], [2**30, 2**30 + 1, 2**30 + 2, 2**30 + 3], [0, 40, 12, 11]])


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("rows", [[0, 0, 3], [4, 1, 4, 1, 0], [0, 1, 2, 3, 4], []])
def test_fill_empty_rows(tf, dynamic, rows):
    indices = np.int64([[row, 4 - at] for at, row in enumerate(rows)]).reshape(-1, 2)

    def function(indices, values, shape):
        return tf.raw_ops.SparseFillEmptyRows(indices=indices, values=values, dense_shape=shape, default_value=9.0)

    agree(tf, function, indices, normal(len(rows)), np.int64([5, 6]), dynamic=dynamic and [[None, 2], [None], [2]])


def test_sparse_reshape(tf):
    def function(indices, shape):
        for new in ([-1], [4, -1], [2, 1, -1, 3], [6, 4]):
            yield tuple(tf.raw_ops.SparseReshape(input_indices=indices, input_shape=shape, new_shape=np.int64(new)))

    agree(tf, function, np.int64([[0, 0, 1], [1, 2, 3], [1, 0, 2]]), np.int64([2, 3, 4]), dynamic=[[None, 3], [3]])


@pytest.mark.parametrize("combiner", ["sum", "mean", "sqrtn"])
def test_sparse_embedding(tf, combiner):
    def function(x):
        ids = tf.sparse.from_dense(x)
        weights = ids.with_values(tf.cast(ids.values, tf.float32) - 1.5)
        yield tf.nn.safe_embedding_lookup_sparse(normal(7, 5), ids, combiner=combiner)
        yield tf.nn.safe_embedding_lookup_sparse(normal(7, 5), ids, weights, combiner=combiner, default_id=4)

    agree(tf, function, IDS, dynamic=[[None, 4]])


@pytest.mark.parametrize("dynamic", [False, [[None, None], [None, None], []]])
def test_bincounts(tf, dynamic):
    def function(x, weights, size):
        flat, none = tf.reshape(x, [-1]), tf.zeros([0], tf.int32)
        sparse, ragged = tf.sparse.from_dense(x), tf.RaggedTensor.from_row_splits(flat, [0, 0, 5, 5, 12, 12])
        yield [tf.raw_ops.Bincount(arr=tf.cast(x, tf.int32), size=5, weights=w) for w in (weights, none)]
        yield tf.raw_ops.DenseBincount(input=x, size=size, weights=weights)
        yield tf.raw_ops.DenseBincount(input=flat, size=size, weights=tf.reshape(weights, [-1]))
        for binary in (False, True):
            settings = {"size": size, "weights": none, "binary_output": binary}
            yield [tf.raw_ops.DenseBincount(input=each, **settings) for each in (x, flat)]
            yield tf.raw_ops.RaggedBincount(splits=ragged.row_splits, values=flat, **settings)
            for each in (sparse, tf.sparse.from_dense(flat)):
                parts = {"indices": each.indices, "values": each.values, "dense_shape": each.dense_shape}
                yield tf.raw_ops.SparseBincount(**parts, **settings)

    agree(tf, function, IDS, normal(3, 4), np.int64(5), dynamic=dynamic)


def table(tf, keys=KEYS, values=None, default=-1.5):
    values = normal(len(keys)) if values is None else values
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)


@pytest.mark.parametrize("count", [1, 2, 4, 7])
def test_a_captured_table(tf, count):
    floats, numbers = table(tf, KEYS[:count]), table(tf, np.int32(KEYS[:count]), np.arange(count, dtype=np.int32), -1)

    def function(x):
        return floats.lookup(x), numbers.lookup(tf.cast(x, tf.int32)), floats.size(), floats.lookup(x[0, 0])

    agree(tf, function, WANTED, dynamic=True, tolerance=0)


def test_a_saved_table_that_a_loop_reads(tf, tmp_path):
    module = tf.Module()
    module.table = table(tf)
    function = tf.function(lambda x: tf.map_fn(module.table.lookup, x, fn_output_signature=tf.float32))
    tf.saved_model.save(module, tmp_path, function.get_concrete_function(tf.TensorSpec([None, 4], tf.int64)))
    assert_matches(tmp_path, [WANTED], [function(WANTED).numpy()], 0)


@pytest.mark.parametrize("version", ["", "V2"])
def test_a_table_in_a_graph_def(tf, version):
    def op(name, **arguments):
        return getattr(tf.raw_ops, name + version)(**arguments)

    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        handle = op("HashTable", key_dtype=tf.int64, value_dtype=tf.int64)
        session.run(op("InitializeTable", table_handle=handle, keys=KEYS, values=tf.range(7, dtype=tf.int64) * 3))
        x = tf.compat.v1.placeholder(tf.int64, [None, 4])
        found = op("LookupTableFind", table_handle=handle, keys=x, default_value=np.int64(-1))
        want = session.run(found + op("LookupTableSize", table_handle=handle), {x: WANTED})
    assert_matches(graph.as_graph_def(), [WANTED], [want], 0)


def test_a_table_that_the_model_changes_is_refused(tf):
    mutable = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)

    def function(x):
        mutable.insert(x, x * 2)
        return [mutable.lookup(x)]

    with pytest.raises(UnsupportedError, match="LookupTable"):
        mo.convert_model(traced(tf, function, [KEYS]))


def test_a_table_that_nothing_fills_is_refused(tf):
    with tf.Graph().as_default() as graph:
        handle = tf.raw_ops.HashTableV2(key_dtype=tf.int64, value_dtype=tf.int64, name="odd")
        x = tf.compat.v1.placeholder(tf.int64, [2])
        tf.raw_ops.LookupTableFindV2(table_handle=handle, keys=x, default_value=np.int64(0))
    with pytest.raises(UnsupportedError, match=r"'odd'.*initializer"):
        mo.convert_model(graph.as_graph_def())
