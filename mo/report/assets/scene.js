// Draws what is open of a model. A body is a frame under the box that owns it.
const LONGEST_LABEL = 34;
const FRAME_MARGIN = 14;
const FRAME_TITLE = 26;
const FAMILIES = {
  layer: /conv(?!ert)|attention|matmul|gemm|einsum|innerproduct|fully|times|lstm|gru|rnn|recurrent/i,
  moving: /transpose|reshape|squeeze|concat|split|slice|gather|pad|permute|flatten|expand_?dims|identity/i,
};

const shortened = (text) => (text.length > LONGEST_LABEL ? `…${text.slice(1 - LONGEST_LABEL)}` : text);
const elementsOf = (tensor) => (tensor.shape.match(/\d+/g) ?? []).reduce((product, size) => product * size, 1);
const isData = (box) => box.outputs.some((tensor) => !/^(i|int)(32|64)$/.test(tensor.dtype));
const weightsOf = (box) => box.inputs.flatMap((tensor) => tensor.weights ?? ("values" in tensor ? [tensor] : []));

class Scene {
  constructor(model) {
    this.model = model;
    // By key, each with its element and its place in the whole scene.
    this.items = new Map();
    this.edges = [];
    const whole = this.arrange(0);
    this.width = whole.width;
    this.height = whole.height;
    this.element = svg("g", {});
    this.draw(whole, 0, 0);
  }

  arrange(graph) {
    const { model } = this;
    const keys = new Map(model.members[graph].map((at) => [at, model.keyOf(at)]));
    const items = new Map();
    for (const [at, key] of keys) {
      if (!items.has(key)) items.set(key, { key, boxes: [] });
      items.get(key).boxes.push(at);
    }
    for (const item of items.values()) {
      const read = unique(item.boxes.flatMap((at) => model.boxes[at].reads.map((source) => keys.get(source))));
      item.reads = read.filter((key) => key !== item.key).map((key) => items.get(key));
      Object.assign(item, item.key.startsWith("box") ? this.describeBox(item.boxes[0]) : this.describeBlock(item));
      this.measure(item);
    }
    return layOut([...items.values()]);
  }

  describeBox(at) {
    const { model } = this;
    const box = model.boxes[at];
    // A loop's first result is often only its counter.
    const result = (box.bodies.length ? heaviest(box.outputs, elementsOf) : box.outputs[0]) ?? box.inputs[0];
    const largest = heaviest(weightsOf(box), elementsOf);
    const bodies = box.bodies.filter(([, graph]) => model.owners[graph] === at);
    const isOpen = model.openBodies.has(at);
    const lines = box.role === "op" ? [box.op, result?.shape] : [box.op, result?.name, result && typeOf(result)];
    if (largest && elementsOf(largest) > 8) lines.push(`◆ ${typeOf(largest)}`);
    if (bodies.length && !isOpen) lines.push(`▸ ${bodies.map(([label]) => label).join(", ")}`);
    return {
      at,
      lines,
      title: box.name,
      family: box.role === "op" ? (Object.keys(FAMILIES).find((name) => FAMILIES[name].test(box.op)) ?? "") : "end",
      // Arithmetic on shapes has long chains, which must not become the trunk.
      weight: isData(box) ? 1 : 0.01,
      frames: isOpen ? bodies.map(([label, graph]) => ({ label: shortened(label), inner: this.arrange(graph) })) : [],
    };
  }

  describeBlock({ key, boxes }) {
    const block = Number(key.split(" ")[1]);
    const { scope, size } = this.model.blocks[block];
    const weight = 0.01 + boxes.filter((at) => isData(this.model.boxes[at])).length;
    const lines = [scope.split("/").slice(-2).join("/"), `▸ ${plural(size, "node")}`];
    return { block, lines, title: scope, family: "block", weight, frames: [] };
  }

  measure(item) {
    item.lines = item.lines.filter(Boolean).map(shortened);
    item.boxWidth = 20 + Math.max(40, ...item.lines.map((text, at) => Math.ceil(text.length * (at ? 6.1 : 7.3))));
    item.boxHeight = 12 + 12 * item.lines.length;
    for (const frame of item.frames) {
      frame.width = Math.max(frame.inner.width, 7.3 * frame.label.length) + 2 * FRAME_MARGIN;
      frame.height = FRAME_TITLE + frame.inner.height + FRAME_MARGIN;
    }
    item.width = item.frames.reduce((widest, frame) => Math.max(widest, frame.width), item.boxWidth);
    item.height = item.frames.reduce((sum, frame) => sum + frame.height, item.boxHeight);
  }

  draw({ items, edges }, left, top) {
    const layer = svg("g", { transform: `translate(${left},${top})` });
    this.element.append(layer);
    for (const { from, to, outline } of edges) {
      const element = layer.appendChild(svg("path", { d: outline, class: "edge" }));
      this.edges.push({ from: from.key, to: to.key, element });
    }
    for (const item of items) {
      item.place = { x: left + item.x, y: top + item.y + item.boxHeight / 2 };
      this.drawFrames(item, layer, left, top);
      item.element = layer.appendChild(this.drawBox(item));
      this.items.set(item.key, item);
    }
  }

  drawFrames(item, layer, left, top) {
    let y = item.y + item.boxHeight;
    for (const { label, inner, height } of item.frames) {
      layer.append(
        svg("rect", { class: "frame", x: item.x - item.width / 2, y, width: item.width, height, rx: 6 }),
        svg("text", { class: "label", x: item.x, y: y + 17 }, label),
      );
      this.draw(inner, left + item.x - inner.width / 2, top + y + FRAME_TITLE);
      y += height;
    }
  }

  drawBox({ key, family, x, y, boxWidth, boxHeight, title, lines }) {
    return svg(
      "g",
      { class: `node ${family}`, "data-key": key, transform: `translate(${x},${y})` },
      svg("title", {}, title),
      svg("rect", { x: -boxWidth / 2, width: boxWidth, height: boxHeight, rx: 6 }),
      lines.map((text, at) => svg("text", { y: 16 + 12 * at }, text)),
    );
  }
}
