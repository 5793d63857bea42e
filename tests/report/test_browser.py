"""The page, as a user works it in Chromium."""

import itertools

import numpy as np
import onnx
import pytest

from tests.command import noise, onnx_model
from tests.report.pages import FIXTURES, MOBILENET, NESTED, NESTED_WEIGHTS, PREPROCESSED, ROUNDED, ROUNDED_WEIGHTS

pytestmark = pytest.mark.browser

HOSTILE = '</script><b id="planted"><!-- $js'
FORK = """(float[2] x) => (float[2] y) {
    [root] r = Tanh(x) [left] a = Sin(r) [right] b = Cos(r) [join] y = Add(a, b)
}"""


def node(page, side, text):
    return page.locator(f"#{side} .node", has_text=text).first


def selected(page):
    return page.inner_text("#details h2")


def view(page, side):
    return page.get_attribute(f"#{side} .view", "transform")


def is_in_view(page, side, selector):
    box, frame = (page.locator(f"#{side} {part}").first.bounding_box() for part in (selector, ".canvas"))
    return holds(frame, box) and 0 <= box["y"] < page.viewport_size["height"]


def holds(outer, inner):
    axes = ("x", "width"), ("y", "height")
    return all(outer[at] <= inner[at] and inner[at] + inner[size] <= outer[at] + outer[size] for at, size in axes)


@pytest.fixture
def mobilenet(mo, opened):
    assert mo(f"{PREPROCESSED} --report r.html -m", MOBILENET).status == 0
    return opened()


@pytest.fixture
def fork(mo, opened):
    assert mo.on(FORK, "--report r.html").status == 0
    return opened()


def test_the_summary_leads_to_the_scale_and_on_through_its_history(mobilenet):
    page = mobilenet
    for words in ("input:0", "f32[1,65,48,3]", "logits:0", "--mean_values [123, 117, 104]", "Not verified"):
        assert words in page.inner_text("#summary")
    page.click("#options >> text=--scale_values")
    assert selected(page) == "Convolution"
    page.click("#details a:has-text('Conv2D')")
    assert selected(page) == "Conv2D"
    assert "SAME" in page.inner_text("#details")
    page.click("#details section:has-text('Became') a:has-text('Convolution')")
    page.click("#details a:text-is('FoldScaleIntoConsumer')")
    page.click("#passes details[open] a:has-text('Conv2D') >> nth=0")
    assert selected(page) == "Conv2D"
    assert is_in_view(page, "before", ".node.chosen")


def test_a_drag_only_moves_its_own_graph(fork):
    page, other = fork, view(fork, "after")
    start = node(page, "before", "Sin").bounding_box()
    page.mouse.move(start["x"] + 9, start["y"] + 9)
    page.mouse.down()
    page.mouse.move(start["x"] + 59, start["y"] + 39, steps=3)
    page.mouse.up()
    end = node(page, "before", "Sin").bounding_box()
    assert (end["x"] - start["x"], end["y"] - start["y"]) == pytest.approx((50, 30), abs=0.1)
    assert (page.locator(".node.chosen").count(), view(page, "after")) == (0, other)
    node(page, "before", "Sin").click()
    assert page.locator(".node.chosen").count() == 2


def test_keys_follow_edges_pan_and_zoom(fork):
    page, path = fork, []
    node(page, "before", "Tanh").click()
    for key in ("ArrowDown", "ArrowRight", "ArrowDown", "ArrowDown", "ArrowUp", "o"):
        page.keyboard.press(key)
        path.append(selected(page))
    assert (set(path[:2]), path[2:]) == ({"Sin", "Cos"}, ["Add", "Output", "Add", "Add"])
    assert "After" in page.inner_text("#details")
    start = node(page, "after", "Add").bounding_box()
    page.keyboard.press("Shift+ArrowLeft")
    assert node(page, "after", "Add").bounding_box()["x"] > start["x"]
    page.keyboard.press("+")
    assert node(page, "after", "Add").bounding_box()["width"] == pytest.approx(1.4 * start["width"], rel=0.03)
    page.keyboard.press("Escape")
    assert page.is_visible("#legend")


def test_the_url_holds_the_selection(fork):
    page = fork
    node(page, "after", "left").click()
    page.click("#details a:has-text('join')")
    assert selected(page) == "Add"
    page.go_back()
    page.wait_for_selector("#details h2:text-is('Sin')")
    page.reload()
    assert selected(page) == "Sin"


def test_the_panel_starts_at_its_top_and_the_map_moves_the_view(mobilenet):
    page = mobilenet
    page.set_viewport_size({"width": 1400, "height": 600})
    node(page, "before", "FusedBatchNorm").click()
    assert page.eval_on_selector("#panel", "panel => (panel.scrollTop = 99, panel.scrollTop)") > 0
    page.keyboard.press("ArrowUp")
    assert page.eval_on_selector("#panel", "panel => panel.scrollTop") == 0
    strip = page.locator("#before .minimap")
    strip.click(position={"x": 26, "y": strip.bounding_box()["height"] - 12})
    assert is_in_view(page, "before", ".node:has-text('Softmax')")


def test_themes_and_a_narrow_window(mobilenet):
    page = mobilenet

    def is_dark():
        return page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 60")

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.click("#theme")
    assert not is_dark()
    page.fill("#search", "depthwise")
    for width in (360, 700, 1000):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.locator("#after .canvas").bounding_box()["height"] > 200


def test_a_mismatch_opens_at_its_first_layer(mo, opened):
    assert mo.on(ROUNDED, "--verify --verify_tolerance 1e-5 --report r.html", **ROUNDED_WEIGHTS).status == 3
    page = opened()
    for side in ("before", "after"):
        assert "MatMul" in page.text_content(f"#{side} .node.first")
        assert is_in_view(page, side, ".node.first")
        assert "differs" not in node(page, side, "Tanh").get_attribute("class")
    assert "tolerance 1.0e-5, against the source on ONNX Runtime" in page.inner_text("#details")


def test_each_table_names_its_reference(mo, opened):
    np.savez("wrong.npz", x=noise(4, 64), y=noise(4, 64))
    assert mo.on(ROUNDED, "--compress_to_fp16=False --verify_data wrong.npz --report r.html", **ROUNDED_WEIGHTS).status
    page = opened()
    outputs, layers = (page.locator("#verification section").nth(at) for at in (0, -1))
    assert "against the outputs recorded in wrong.npz" in outputs.inner_text()
    assert "against the source on ONNX Runtime" in layers.inner_text()
    assert (outputs.locator(".bad").count(), layers.locator(".bad").count()) == (1, 0)


def test_a_repair_is_shown(mo, opened):
    assert mo.on(ROUNDED, "--repair --verify_tolerance 1e-5 --report r.html", **ROUNDED_WEIGHTS).status == 0
    page = opened()
    assert "Kept the weights of 1 node(s) exact: 'rounded'" in page.inner_text("#notes")
    page.click("#after .node.repaired")
    assert "Repair: Kept the weights" in page.inner_text("#details")


def test_bodies_are_nested_labelled_and_searched(mo, opened):
    assert mo.on(NESTED, "--report r.html", **NESTED_WEIGHTS).status == 0
    page = opened()
    assert page.locator("#after .label").all_text_contents() == ["body", "then_body", "else_body"]
    loop, then, _ = (frame.bounding_box() for frame in page.locator("#after .frame").all())
    assert holds(loop, then)
    assert holds(then, node(page, "after", "wave").bounding_box())
    page.click("#before button:text-is('Collapse')")
    assert page.locator("#before .frame").count() == 0
    page.fill("#search", "INNER_WEIGHTS")
    assert selected(page) == "MatMul"
    assert "then_branch of If choose" in page.inner_text("#details")
    assert is_in_view(page, "before", ".node.chosen")


def test_boxes_do_not_overlap_and_no_edge_crosses_one(mo, opened):
    assert mo("--report r.html -m", FIXTURES / "onnx/transformer_opset20/model.onnx").status == 0
    page = opened()
    found = page.evaluate("""() => {
        const frames = [...document.querySelectorAll("#before .node rect")].map((x) => x.getBoundingClientRect());
        const points = [...document.querySelectorAll("#before .edge")].flatMap((edge) =>
            [0.2, 0.35, 0.5, 0.6].map((share) =>
                edge.getPointAtLength(share * edge.getTotalLength()).matrixTransform(edge.getScreenCTM())));
        return [frames.map((x) => [x.left, x.top, x.right, x.bottom]), points.map(({ x, y }) => [x, y])];
    }""")
    boxes, points = found
    assert len(boxes) > 40
    for a, b in itertools.combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]
    for (x, y), (left, top, right, bottom) in itertools.product(points, boxes):
        assert not (left + 2 < x < right - 2 and top + 2 < y < bottom - 2)


def test_five_thousand_nodes_are_a_straight_trunk_of_blocks(mo, opened):
    def pair(i):
        scope = f"net/layer{i // 50}/part{i // 10}"
        return f'["{scope}/bend{i}"] a{i} = Tanh(t{i}) ["{scope}/sum{i}"] t{i + 1} = Add(a{i}, t{i})'

    text = f"(float[2] t0) => (float[2] t2500) {{ {' '.join(map(pair, range(2500)))} }}"
    assert mo.on(text, "--report r.html").status == 0
    page = opened()
    assert page.locator("#after .node.block").count() == 50
    node(page, "after", "net/layer0").click()
    assert page.locator("#after .node.block").count() == 54
    page.fill("#search", "bend1987")
    assert is_in_view(page, "before", ".node.chosen")
    assert is_in_view(page, "after", ".node.chosen")
    page.click("#after button:text-is('Expand')")
    centres = page.eval_on_selector_all("#after .node", "all => all.map((x) => x.transform.baseVal[0].matrix.e)")
    assert (len(centres), len(set(centres))) == (5002, 1)


def test_a_name_stays_text(mo, opened):
    model = onnx_model("(float[2] x) => (float[2] y) { a = Sin(x) b = Cos(a) c = Tanh(b) y = Neg(c) }")
    for at, each in enumerate(model.graph.node):
        each.name = f"{HOSTILE}/{at}"
    model.graph.input[0].name = model.graph.node[0].input[0] = HOSTILE
    onnx.save(model, "m.onnx")
    assert mo("-m m.onnx --verify --report r.html").status == 0
    page = opened()
    page.click("#before button:text-is('Collapse')")
    page.fill("#search", "</script>")
    assert HOSTILE in page.inner_text("#details")
    assert HOSTILE in page.inner_text("#interface")
    assert "planted" not in page.url
    assert page.locator("#planted").count() == 0
