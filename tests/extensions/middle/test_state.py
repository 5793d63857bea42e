"""State, over several calls, against ONNX Runtime on the stateless source."""

import numpy as np
import onnx
import pytest

import mo
from mo.options.transforms import transforms
from tests import decoders
from tests.command import noise, onnx_model
from tests.support import assert_close, layer_types, run, run_calls, run_onnxruntime

COUNTER = (
    "(float[1,4] x, float[1,4] old) => (float[1,4] y, float[1,4] new) { s = Add(x, old) new = Tanh(s) y = Relu(s) }"
)
PAIR = "MakeStateful[param_res_names={'old':'new'}]"
XS = [noise(1, 4, seed=seed) for seed in range(3)]


def counted():
    source, state, results = onnx_model(COUNTER).SerializeToString(), np.zeros((1, 4), np.float32), []
    for x in XS:
        y, state = run_onnxruntime(source, [x, state])
        results.append(y)
    return results


def calls(model, feeds):
    return [outputs[0] for outputs in run_calls(model.to_openvino(), feeds)]


def test_a_pair_becomes_state():
    model = mo.convert_model(onnx_model(COUNTER), transform=PAIR)
    assert [[item.name for item in side] for side in (model.inputs, model.outputs)] == [["x"], ["y"]]
    assert [variable.info.variable_id for variable in model.to_openvino().get_variables()] == ["oldnew"]
    assert_close(calls(model, [{"x": x} for x in XS]), counted())


def test_state_is_read_from_ir_and_becomes_a_pair_in_onnx(tmp_path):
    path = mo.convert_model(onnx_model(COUNTER), transform=PAIR).save(tmp_path)[0]
    assert_close(calls(mo.convert_model(path), [{"x": x} for x in XS]), counted())
    model, state = mo.convert_model(path, target="onnx"), np.zeros((1, 4), np.float32)
    (warning,) = model.warnings
    assert all(word in warning for word in ("'oldnew/in'", "'oldnew/out'", "zeros"))
    for x, want in zip(XS, counted(), strict=True):
        y, state = run(model, [x, state])
        assert_close([y], [want])


def test_a_cut_in_front_of_the_state_drops_it(tmp_path):
    text = "(float[4] x, float[4] old) => (float[4] y, float[4] new) { r = Relu(x) new = Add(r, old) y = Abs(new) }"
    path = mo.convert_model(onnx_model(text), transform=PAIR).save(tmp_path)[0]
    assert layer_types(mo.convert_model(path, output="r")) == ["Relu"]


@pytest.mark.parametrize(
    "spelled",
    [
        "MakeStateful[param_res_names={'a:0':'b:0','c':'d'}]",
        ' makestateful[ param_res_names = { "a:0" : "b:0" , "c" : "d" } ] ',
        "MakeStateful[param_res_names={a:0:b:0,c:d}]",
        ("MakeStateful", {"param_res_names": {"a:0": "b:0", "c": "d"}}),
        [("MakeStateful", {"param_res_names": {"a:0": "b:0"}}), "MakeStateful[param_res_names={'c':'d'}]"],
    ],
)
def test_spellings(spelled):
    assert transforms(spelled).pairs == (("a:0", "b:0"), ("c", "d"))


@pytest.mark.parametrize(
    ("transform", "words"),
    [
        ("Unroll", "not one of MakeStateful"),
        ("MakeStateful", "param_res_names"),
        ("LowLatency2[const=False]", "no argument 'const'"),
        ("LowLatency2[False]", "key=value"),
        ("MakeStateful[param_res_names={'h':'new'}]", "no input 'h' among x, old"),
        ("MakeStateful[param_res_names={'old':'h'}]", "no output 'h' among y, new"),
        ("MakeStateful[param_res_names={'old':'new','x':'y'}]", "All outputs"),
        ("LowLatency2", "no forward recurrent layer"),
    ],
)
def test_misuse(transform, words):
    with pytest.raises(mo.MoError, match=words):
        mo.convert_model(onnx_model(COUNTER), transform=transform)


def test_a_state_needs_one_fixed_shape():
    with pytest.raises(mo.MoError, match="fixed shape"):
        mo.convert_model(onnx_model(COUNTER), transform=PAIR, input="old[?,4]")
    with pytest.raises(mo.MoError, match=r"but 'new' is float32\[3,4\]"):
        mo.convert_model(onnx_model(COUNTER), transform=PAIR, input="x[3,4]")


def test_pruning_says_that_it_does_nothing():
    assert "removes no channel" in mo.convert_model(onnx_model(COUNTER), transform="Pruning").warnings[0]


def recurrent(kind, attributes="", more=""):
    rows = 3 * {"LSTM": 4, "GRU": 3, "RNN": 1}[kind]
    count = 1 + ("bidirectional" in attributes)
    layer = f"y = {kind}<hidden_size = 3{attributes}>(x, w, r{more})"
    text = f"(float[time,2,5] x) => (float[time,{count},2,3] y) {{ {layer} }}"
    weights = {"w": noise(count, rows, 5), "r": noise(count, rows, 3, seed=1), "bias": noise(count, 2 * rows)}
    return onnx_model(text, **weights, first=noise(1, 2, 3, seed=2), peep=noise(1, 9))


@pytest.mark.parametrize(
    ("source", "transform", "same"),
    [
        (recurrent("LSTM"), "LowLatency2", None),
        (recurrent("GRU"), "LowLatency2", None),
        (recurrent("RNN", more=', bias, "", first'), "LowLatency2[use_const_initializer=False]", None),
        (recurrent("RNN", more=', bias, "", first'), "LowLatency2", recurrent("RNN", more=", bias")),
        (recurrent("LSTM", more=', bias, "", "", "", peep'), "LowLatency2", None),
    ],
    ids=["lstm", "gru", "own_start", "zero_start", "loop"],
)
def test_a_sequence_in_pieces_gives_what_it_gives_whole(source, transform, same):
    x = noise(6, 2, 5)
    (want,) = run_onnxruntime((same or source).SerializeToString(), [x])
    model = mo.convert_model(source, transform=transform, input_shape=[2, 2, 5])
    assert_close([np.concatenate(calls(model, [{"x": piece} for piece in np.split(x, 3)]))], [want])


def test_a_call_without_steps_keeps_the_state():
    text = "(float[1,1,5] x, int32[1] n) => (float[1,1,1,3] y) { y = RNN<hidden_size = 3>(x, w, r, , n) }"
    model = mo.convert_model(onnx_model(text, w=noise(1, 3, 5), r=noise(1, 3, 3)), transform="LowLatency2")
    full, empty = ({"x": noise(1, 1, 5), "n": np.int32([count])} for count in (1, 0))
    assert_close(calls(model, [full, empty, full])[2:], calls(model, [full, full])[1:])


def test_a_bidirectional_layer_keeps_no_state():
    with pytest.raises(mo.MoError, match="no forward recurrent layer"):
        mo.convert_model(recurrent("GRU", ', direction = "bidirectional"'), transform="LowLatency2")


def test_a_decoder_keeps_its_cache_and_follows_the_beams():
    source, model = decoders.llama(), mo.convert_model(decoders.llama(), stateful=True)
    assert [(item.name, item.dtype) for item in model.inputs][2:] == [("position_ids", "int64"), ("beam_idx", "int32")]
    assert [item.name for item in model.outputs] == ["logits"]
    cache, feeds, want = decoders.empty_cache(2), [], []
    for tokens, past, beams in [([[1, 2, 3], [4, 5, 6]], 0, [0, 1]), ([[7], [8]], 3, [1, 0]), ([[9], [3]], 4, [1, 1])]:
        feed = decoders.step(tokens, past)
        reordered = {name: x[beams] for name, x in cache.items()}
        logits, *presents = run_onnxruntime(source.SerializeToString(), feed | reordered)
        cache = dict(zip(cache, presents, strict=True))
        feeds.append(feed | {"beam_idx": np.int32(beams)})
        want.append(logits)
    assert_close(calls(model, feeds), want, 1e-4)


def test_a_cache_may_leave_the_size_of_its_heads_open():
    source = decoders.llama()
    for item in source.graph.input[3:]:
        item.type.tensor_type.shape.dim[3].dim_param = "kv_cache_dim"
    result = mo.convert_model(source, stateful=True).verify()
    assert result.passed
    assert "ONNX Runtime" in result.reference


def test_a_merged_decoder_learns_from_its_state_which_call_it_is():
    text = """(float[b,t,4] x, float[b,f,4] encoded, float[b,p,4] own, float[b,q,4] cross, bool[1] use_cache_branch)
        => (float[b,1,4] y, float[b,n,4] new_own, float[b,m,4] new_cross) {
        new_own, used, new_cross = If(use_cache_branch) <
            then_branch = later () => (a, b, c) {
                a = Concat<axis = 1>(own, x) b = Identity(cross) c = Constant<value = float[0,1,4] {}>() },
            else_branch = first () => (d, e, f) { d = Identity(x) e = Tanh(encoded) f = Identity(e) }>
        all = Concat<axis = 1>(new_own, used)
        y = ReduceMean<axes = [1]>(all) }"""
    for old, new in [("new_own", "present.0.decoder.key"), ("new_cross", "present.0.encoder.key")]:
        text = text.replace(old, f'"{new}"').replace(old[4:], f'"{new.replace("present", "past_key_values")}"')
    model = mo.convert_model(onnx_model(text), stateful=True)
    assert [item.name for item in model.inputs] == ["x", "encoded", "beam_idx"]
    xs = [noise(1, 1, 4, seed=seed) for seed in range(3)]
    feeds = [{"x": x, "encoded": noise(1, 5, 4, seed=at), "beam_idx": np.int32([0])} for at, x in enumerate(xs)]
    want = [np.concatenate([*xs[: at + 1], np.tanh(noise(1, 5, 4))], 1).mean(1, keepdims=True) for at in range(3)]
    assert_close(calls(model, feeds), want)


def test_no_cache_is_an_error_that_says_what_was_looked_for():
    with pytest.raises(mo.MoError, match=r"past_key_values\.\*.*present\.\*.*x, old"):
        mo.convert_model(onnx_model(COUNTER), stateful=True)
    with pytest.raises(mo.MoError, match="one dynamic axis"):
        mo.convert_model(decoders.llama(), stateful=True, input="past_key_values.0.key[1,2,5,16]")


def test_metadata_and_axis_names_survive_both_ways(tmp_path):
    source = onnx_model(
        "(float[n,3] x) => (float[found,rows] y) { y = NonZero(x) }".replace("float[found", "int64[found")
    )
    entries = {"names": "{0: 'bolt <&>',\n 1: \"écrou\"}", "model_info labels": "a b", "odd key/1": "", "info": "x"}
    onnx.helper.set_model_props(source, entries)
    path = mo.convert_model(source).save(tmp_path)[0]
    written = mo.convert_model(path).to_openvino()
    assert written.get_rt_info(["framework", "names"]).astype(str) == entries["names"]
    assert written.get_rt_info(["model_info", "labels"]).astype(str) == "a b"
    back = mo.convert_model(path, target="onnx").to_onnx()
    assert {item.key: item.value for item in back.metadata_props} == entries
    direct = mo.convert_model(source, target="onnx")
    assert direct.outputs[0].shape == (2, "rows")
    assert direct.to_onnx().graph.output[0].type.tensor_type.shape.dim[1].dim_param == "rows"
