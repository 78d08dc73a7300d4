// Panning and zooming the graph. The camera has the graph's point at the middle of the frame, and the scale.

const camera = {x: 0, y: 0, scale: 1, width: 0, height: 0, plan: undefined, moved: false};
const wholeScale = layout => Math.min(1.15, (camera.width - 40) / layout.width, (camera.height - 72) / layout.height);
const currentLayout = () => (app.plan.shape.layout ??= layOut(app.plan));

function look(changes) {
  const layout = currentLayout();
  const within = (value, most) => Math.max(0, Math.min(most, value));
  Object.assign(camera, changes, {moved: true});
  [camera.x, camera.y] = [within(camera.x, layout.width), within(camera.y, layout.height)];
  renderSoon();
}

const pan = (dx, dy) => look({x: camera.x + dx / camera.scale, y: camera.y + dy / camera.scale});

// zoom keeps still the point that is dx and dy from the middle.
function zoom(factor, dx = 0, dy = 0) {
  const scale = Math.max(Math.min(0.3, wholeScale(currentLayout())), Math.min(2.5, camera.scale * factor));
  const shift = 1 / camera.scale - 1 / scale;
  look({scale, x: camera.x + dx * shift, y: camera.y + dy * shift});
}

function showWhole() {
  const layout = currentLayout();
  look({x: layout.width / 2, y: layout.height / 2, scale: wholeScale(layout)});
}

// firstLook shows the whole graph if it can be read so, and otherwise the place where the work is.
function firstLook(plan, layout) {
  const whole = wholeScale(layout);
  const scale = whole >= 0.62 ? whole : 0.85;
  const busy = ['claimed', 'held', 'ready']
    .map(state => plan.tasks.find(task => stateOf(task) === state))
    .find(Boolean);
  const node = layout.nodes.get(route.task) ?? layout.nodes.get((busy ?? plan.tasks[0]).id);
  const place = (at, size, frame) => {
    const half = (frame / 2 - 20) / scale;
    return size <= 2 * half ? size / 2 : Math.max(half, Math.min(size - half, at));
  };
  Object.assign(camera, {
    plan: plan.id,
    moved: false,
    scale,
    x: place(node.x, layout.width, camera.width),
    y: place(node.y, layout.height, camera.height),
  });
}

function bringIntoView(id) {
  const node = currentLayout().nodes.get(id);
  const outside = (distance, size, frame) => (Math.abs(distance) + size / 2) * camera.scale > frame / 2;
  if (
    node &&
    (outside(node.x - camera.x, box.width, camera.width) || outside(node.y - camera.y, box.height, camera.height))
  ) {
    look({x: node.x, y: node.y});
  }
}

// measureFrame reports whether the graph's frame has a new size.
function measureFrame() {
  const frame = $('.graph');
  if (!frame || (frame.clientWidth === camera.width && frame.clientHeight === camera.height)) return false;
  Object.assign(camera, {width: frame.clientWidth, height: frame.clientHeight}, !camera.moved && {plan: undefined});
  return true;
}

const pointers = new Map();
function fromMiddle(event) {
  const frame = event.currentTarget.getBoundingClientRect();
  return [event.clientX - frame.x - frame.width / 2, event.clientY - frame.y - frame.height / 2];
}

const gestures = {
  onwheel(event) {
    event.preventDefault();
    const unit = event.deltaMode ? 20 : 1;
    if (event.ctrlKey || event.metaKey)
      zoom(Math.exp(-Math.max(-30, Math.min(30, event.deltaY * unit)) / 100), ...fromMiddle(event));
    else pan(event.deltaX * unit, event.deltaY * unit);
  },
  onpointerdown(event) {
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, fromMiddle(event));
  },
  onpointermove(event) {
    const before = pointers.get(event.pointerId);
    const at = fromMiddle(event);
    const frame = event.currentTarget;
    if (!before || !event.buttons) return;
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    // Until the pointer is captured, letting go is a click on the task under it.
    if (!frame.hasPointerCapture(event.pointerId) && apart(before, at) < 4) return;
    frame.setPointerCapture(event.pointerId);
    const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (other) zoom(apart(at, other) / Math.max(1, apart(before, other)), ...other);
    else pan(before[0] - at[0], before[1] - at[1]);
    pointers.set(event.pointerId, at);
  },
  onpointerup: event => {
    pointers.delete(event.pointerId);
  },
  onpointercancel: event => {
    pointers.delete(event.pointerId);
  },
  ondragstart: event => event.preventDefault(),
};
