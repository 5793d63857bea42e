"""Every released pass id is accepted wherever flags and plugins name passes."""

import pytest

import mo
from mo.registry import Registry
from mo.rewrite.schedule import TIMELINE
from mo.testing import load_passes
from tests.command import noise, onnx_model
from tests.released.recorded import RELEASED
from tests.support import assert_close, run

PASSES = RELEASED["passes"]
RELATIONS = ["run_after", "run_before", "disables", "replaces"]
TARGETS = ["ir", "onnx", "seedot"]
X = noise(1, 4)


def convert(target, **options):
    """Converts a model that needs no pass, and checks its numbers."""
    source = onnx_model("(float[1, 4] x) => (float[1, 4] y) { y = Relu(x) }")
    model = mo.convert_model(source, target=target, **options)
    assert [item.name for item in model.outputs] == ["y"]
    if target != "seedot":
        assert_close(run(model, [X]), [X.clip(0)])
    return model


def plugin_naming_all(folder, relation):
    """A file with a pass for each released one and each of its stages, there and for the same format or target."""
    lines = ["import mo.plugin"]
    for id, released in PASSES.items():
        for stage in released["stages"]:
            lines += [
                f"class {id}_in_{stage}(mo.plugin.{released['phase'].title()}ReplacementPattern):",
                f"    stage = {stage!r}",
                f"    {'format' if released['phase'] == 'front' else 'target'} = {released['scope']!r}",
                f"    {relation} = {id if relation == 'replaces' else (id,)!r}",
                "    def run(self, graph): pass",
            ]
    path = folder / "naming.py"
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def running_orders(schedule, **options):
    """The ids of each stage, by (phase, stage), with the passes that are off by default switched on."""
    return {place: [item.id for item in schedule.stage(place, schedule.passes, **options)] for place in TIMELINE}


def test_load_passes_knows_each():
    known, schedule = load_passes(), Registry().schedule()
    for id, released in PASSES.items():
        assert known[id].enabled == released["enabled"]
        assert released["phase"] in {phase for phase, _ in schedule.places(known[id])}


@pytest.mark.parametrize("target", TARGETS)
def test_disable_passes_takes_each(target):
    convert(target, disable_passes=list(PASSES))


def test_disabled_passes_do_not_run():
    schedule = Registry().schedule()
    running = {id for order in running_orders(schedule, disabled=PASSES).values() for id in order}
    assert running.isdisjoint(map(schedule.current, PASSES))


@pytest.mark.parametrize("target", TARGETS)
def test_explain_pass_takes_each(target):
    schedule = Registry().schedule()
    explained = {line.split()[0] for line in convert(target, explain_pass=list(PASSES)).explanations}
    assert [id for id in PASSES if explained.isdisjoint({id, schedule.current(id)})] == []


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("relation", RELATIONS)
def test_plugin_that_names_each_converts(relation, target, tmp_path):
    convert(target, extensions=[plugin_naming_all(tmp_path, relation)])


@pytest.mark.parametrize("relation", ["run_after", "run_before"])
def test_plugin_in_the_released_stage_runs_on_the_side_that_it_asks_for(relation, tmp_path):
    plugin, seen = plugin_naming_all(tmp_path, relation), set()
    # Some formats and targets leave passes out, so no one order holds them all.
    for format, target in [("onnx", "ir"), *((None, target) for target in TARGETS)]:
        schedule = Registry([plugin]).schedule(format, target)
        timeline = [id for order in running_orders(schedule).values() for id in order]
        if relation == "run_after":
            timeline.reverse()
        for id, released in PASSES.items():
            places = [at for at, other in enumerate(timeline) if other == schedule.current(id)]
            if places and f"{id}_in_{released['stages'][0]}" in timeline:
                assert all(timeline.index(f"{id}_in_{stage}") < max(places) for stage in released["stages"]), id
                seen.add(id)
    assert seen == PASSES.keys()


@pytest.mark.parametrize("relation", ["disables", "replaces"])
def test_plugin_takes_each_out(relation, tmp_path):
    schedule = Registry([plugin_naming_all(tmp_path, relation)]).schedule()
    running = {id for order in running_orders(schedule).values() for id in order}
    assert running.isdisjoint(map(schedule.current, PASSES))
    assert running >= {f"{id}_in_{stage}" for id, released in PASSES.items() for stage in released["stages"]}
