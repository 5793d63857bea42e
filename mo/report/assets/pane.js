// One graph on the screen: its view, its marks and the mouse.
const DRAG_THRESHOLD = 4;
const ZOOM_STEP = 1.4;
const TOP_MARGIN = 12;
const READABLE_SCALE = 0.9;

class Pane {
  // `onPick(at)` is told of a click on a box.
  constructor(model, caption, onPick) {
    Object.assign(this, { model, onPick, x: 0, y: 0, scale: READABLE_SCALE });
    // By the name of its class, the boxes that bear each mark.
    this.marks = new Map();
    this.view = svg("g", { class: "view" });
    this.canvas = svg("svg", { class: "canvas", tabindex: 0, role: "application", "aria-label": caption }, this.view);
    this.minimap = new Minimap((x, y) => this.centre({ x, y }));
    const bar = html("div", "bar", html("b", "", caption), this.controls());
    this.element = Object.assign(html("div", "pane", bar, this.canvas, this.minimap.element), { id: model.id });
    byId("graphs").append(this.element);
    this.listen();
    this.redraw();
  }

  controls() {
    const folding = [
      button("Collapse", () => this.refold(() => this.model.collapse(0)), "Close all scopes and bodies"),
      button("Expand", () => this.refold(() => this.model.openAll()), "Open all scopes and bodies"),
    ];
    const canFold = this.model.blocks.length || this.model.owners.length > 1;
    return [
      ...(canFold ? folding : []),
      button("+", () => this.zoom(ZOOM_STEP), "Zoom in"),
      button("−", () => this.zoom(1 / ZOOM_STEP), "Zoom out"),
      button("Fit", () => this.fit(), "Show the whole graph"),
    ];
  }

  listen() {
    const { canvas } = this;
    let press = null;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      const key = event.target.closest(".node")?.dataset.key;
      press = { key, clientX: event.clientX, clientY: event.clientY, x: this.x, y: this.y, isDrag: false };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!press) return;
      const [right, down] = [event.clientX - press.clientX, event.clientY - press.clientY];
      press.isDrag ||= Math.hypot(right, down) > DRAG_THRESHOLD;
      if (press.isDrag) this.show(press.x + right, press.y + down);
    });
    canvas.addEventListener("pointerup", () => {
      if (press?.key && !press.isDrag) this.click(this.scene.items.get(press.key));
      press = null;
    });
    canvas.addEventListener("pointercancel", () => (press = null));
    canvas.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    new ResizeObserver(() => this.show(this.x, this.y)).observe(this.element);
  }

  wheel(event) {
    event.preventDefault();
    const frame = this.canvas.getBoundingClientRect();
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(-event.deltaY / 300), event.clientX - frame.x, event.clientY - frame.y);
    } else {
      this.pan(-event.deltaX, -event.deltaY);
    }
  }

  click({ block, at, boxes }) {
    const { model } = this;
    if (block !== undefined) return this.refold(() => model.openBlocks.add(block), boxes[0]);
    if (model.boxes[at].bodies.length && !model.openBodies.has(at)) this.refold(() => model.openBodies.add(at), at);
    this.onPick(at);
  }

  redraw() {
    this.scene = new Scene(this.model);
    this.view.replaceChildren(this.scene.element);
    this.minimap.draw(this.scene);
    for (const [name, boxes] of this.marks) this.mark(name, boxes);
  }

  itemOf(at) {
    return this.scene.items.get(this.model.visibleKey(at));
  }

  // Opens or closes something, while the box `anchor` stays where it is on the screen.
  refold(change, anchor = this.middleBox()) {
    const old = this.itemOf(anchor).place;
    change();
    this.redraw();
    const { x, y } = this.itemOf(anchor).place;
    this.pan((old.x - x) * this.scale, (old.y - y) * this.scale);
  }

  middleBox() {
    const [x, y] = [this.canvas.clientWidth / 2 - this.x, this.canvas.clientHeight / 2 - this.y];
    const nearness = ({ place }) => -Math.hypot(place.x * this.scale - x, place.y * this.scale - y);
    return heaviest([...this.scene.items.values()], nearness).boxes[0];
  }

  // A closed scope or body bears the marks of what it hides.
  mark(name, boxes) {
    this.marks.set(name, boxes);
    for (const element of this.view.querySelectorAll(`.${name}`)) element.classList.remove(name);
    const items = unique(boxes.map((at) => this.itemOf(at)));
    for (const item of items) item.element.classList.add(name);
    this.minimap.mark(name, items);
    if (name !== "chosen") return;
    const keys = new Set(items.map((item) => item.key));
    for (const { from, to, element } of this.scene.edges) {
      if (keys.has(from) || keys.has(to)) element.classList.add(name);
    }
  }

  show(x, y, scale = this.scale) {
    Object.assign(this, { x, y, scale });
    this.view.setAttribute("transform", `translate(${x},${y}) scale(${scale})`);
    this.minimap.showWindow(-x / scale, -y / scale, this.canvas.clientWidth / scale, this.canvas.clientHeight / scale);
  }

  pan(right, down) {
    this.show(this.x + right, this.y + down);
  }

  zoom(wanted, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const factor = Math.min(4, Math.max(0.001, this.scale * wanted)) / this.scale;
    this.show(x - (x - this.x) * factor, y - (y - this.y) * factor, this.scale * factor);
  }

  centre({ x, y }, scale = this.scale) {
    this.show(this.canvas.clientWidth / 2 - x * scale, this.canvas.clientHeight / 2 - y * scale, scale);
  }

  fit() {
    const { width, height } = this.scene;
    const scale = Math.min(1, (this.canvas.clientWidth - 20) / width, (this.canvas.clientHeight - 20) / height);
    this.centre({ x: width / 2, y: height / 2 }, scale);
  }

  // The top of the graph, at its whole width if that can still be read.
  showStart() {
    const wide = this.canvas.clientWidth;
    const fitting = (wide - 20) / this.scene.width;
    const scale = Math.min(READABLE_SCALE, Math.max(0.8, fitting));
    const top = heaviest([...this.scene.items.values()], ({ place }) => -place.y);
    this.show(wide / 2 - (fitting >= scale ? this.scene.width / 2 : top.place.x) * scale, TOP_MARGIN, scale);
  }

  goTo(at) {
    if (this.model.reveal(at)) this.redraw();
    this.centre(this.itemOf(at).place, this.scale < 0.5 ? READABLE_SCALE : this.scale);
    // No room is wasted above the graph.
    this.show(this.x, Math.min(this.y, TOP_MARGIN));
  }
}
