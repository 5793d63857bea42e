"""SavedModels whose init op changes variables, against TensorFlow's loader."""

import pytest

import mo
from mo.errors import UnsupportedError
from tests.front.tf.live import assert_matches, normal

pytestmark = pytest.mark.frameworks

X, TRAINED, AVERAGED = normal(2, 3), normal(3, 4), normal(3, 4, seed=1)


@pytest.fixture(params=[True, False], ids=["resources", "references"])
def save(tf, tmp_path, request):
    """`init` makes the init op from the weights and a second variable. Gives the output after loading."""
    v1 = tf.compat.v1

    def save(init, place="main_op", *, local=False):
        with tf.Graph().as_default(), v1.Session() as session:
            collections = [v1.GraphKeys.LOCAL_VARIABLES] if local else None
            weights = v1.Variable(TRAINED, use_resource=request.param, collections=collections)
            other = v1.Variable(AVERAGED, use_resource=request.param)
            x = v1.placeholder(tf.float32, [None, 3], "x")
            y = tf.matmul(x, weights, name="y")
            signatures = {"serving_default": v1.saved_model.predict_signature_def({"x": x}, {"y": y})}
            op = tf.group(init(weights, other))
            session.run(v1.global_variables_initializer())
            builder = v1.saved_model.Builder(str(tmp_path))
            if place == "signature":
                info = v1.TensorInfo(name=op.name)
                key = "__saved_model_init_op"
                signatures[key] = v1.saved_model.build_signature_def(outputs={key: info})
                builder._validate_signature_def_map = lambda _: None
            else:
                v1.add_to_collection({"main_op": "saved_model_main_op"}.get(place, place), op)
            builder.add_meta_graph_and_variables(session, ["serve"], signatures)
            builder.save()
        with tf.Graph().as_default(), v1.Session() as session:
            v1.saved_model.load(session, ["serve"], str(tmp_path))
            return session.run("y:0", {"x:0": X})

    return save


@pytest.mark.parametrize("place", ["main_op", "legacy_init_op", "signature"])
def test_each_place_that_names_it(save, place, tmp_path):
    want = save(lambda weights, other: weights.assign(other * 2), place)
    assert want == pytest.approx(X @ AVERAGED * 2, abs=1e-5)
    assert_matches(tmp_path, [X], [want])


def test_assignments_in_turn(tf, save, tmp_path):
    def init(weights, other):
        with tf.control_dependencies([other.assign_sub(weights)]):
            doubled = weights.assign_add(other.read_value() * 2)
        with tf.control_dependencies([doubled]):
            return weights.assign(tf.tanh(doubled) + other.read_value())

    assert_matches(tmp_path, [X], [save(init)])


def test_a_local_variable_that_is_in_no_checkpoint(save, tmp_path):
    assert_matches(tmp_path, [X], [save(lambda weights, other: weights.initializer, local=True)])


def test_what_the_outputs_do_not_need_may_be_anything(tf, save, tmp_path):
    def init(weights, other):
        table = tf.compat.v1.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [1]), 0)
        return [table.initializer, other.assign(tf.random.uniform([3, 4]))]

    assert_matches(tmp_path, [X], [save(init)])


@pytest.mark.parametrize(
    ("init", "words"),
    [
        (lambda tf, w, other: w.assign(tf.random.uniform([3, 4])), "RandomUniform"),
        (lambda tf, w, other: [w.assign(other), w.assign(other * 2)], "no fixed order"),
        (lambda tf, w, other: [w.assign(other * 2), other.assign(TRAINED)], "no fixed order"),
        (lambda tf, w, other: tf.compat.v1.scatter_update(w, [0], AVERAGED[:1]), "ScatterUpdate"),
        (lambda tf, w, other: w.assign(tf.cond(other[0, 0] > 0, lambda: TRAINED, lambda: other * 2)), "runs .*If"),
    ],
)
def test_values_that_cannot_be_worked_out_are_refused(tf, save, init, words, tmp_path):
    save(lambda weights, other: init(tf, weights, other))
    with pytest.raises(UnsupportedError, match=f"Node '.*{words}"):
        mo.convert_model(tmp_path)
