// Draws the part of the graph that is in view. From afar, the tasks of a state are one shape.

let ruler;
// wrap breaks text into at most so many lines of a width, since SVG does not.
function wrap(text, font, width, most) {
  ruler ??= document.createElement('canvas').getContext('2d');
  ruler.font = `${font} system-ui, sans-serif`;
  const lines = [];
  let rest = [...text.slice(0, 200)];
  while (rest.length > 0 && lines.length < most) {
    const last = lines.length === most - 1;
    let length = rest.length;
    const line = () => rest.slice(0, length).join('') + (last && length < rest.length ? '…' : '');
    while (length > 1) {
      const used = ruler.measureText(line()).width;
      if (used <= width) break;
      length = Math.max(1, Math.min(length - 1, Math.ceil((length * width) / used)));
    }
    const space = rest.lastIndexOf(' ', length);
    if (!last && length < rest.length && space > 0) length = space;
    lines.push(line());
    rest = rest.slice(rest[length] === ' ' ? length + 1 : length);
  }
  return lines;
}

// A task that changes is a new object, so its lines can be kept with it.
const nodeTexts = new WeakMap();
function nodeText(task) {
  if (!nodeTexts.has(task)) {
    const note = `${task.id} · ${task.holder ? standing(task) : states[stateOf(task)].name.toLowerCase()}`;
    nodeTexts.set(task, {
      title: wrap(task.title, '600 13px', box.width - 24, 2),
      note: wrap(note, '11.5px', box.width - 56, 1),
    });
  }
  return nodeTexts.get(task);
}

function graphNode(plan, task, {x, y}, faded) {
  const {title, note} = nodeText(task);
  const state = stateOf(task);
  const critical = plan.critical.has(task.id);
  return h(
    'a.node',
    {
      ...taskLink(task),
      class: [state, critical && 'critical', faded && 'faded'].filter(Boolean).join(' '),
      tabindex: -1,
      transform: `translate(${x - box.width / 2} ${y - box.height / 2})`,
    },
    h(
      'title',
      [`${task.id}: ${task.title}`, states[state].name, standing(task), critical && 'On the critical path']
        .filter(Boolean)
        .join('\n'),
    ),
    h('rect.body', {width: box.width, height: box.height, rx: 9}),
    h('path.glyph', {d: 'M18 17' + states[state].glyph}),
    h('text.note', {x: 31, y: 21}, note),
    critical && h('path.jewel', {d: `M${box.width - 15} 17${diamond}`}),
    title.map((line, i) => h('text.name', {x: 12, y: (title.length > 1 ? 41 : 47) + 16 * i}, line)),
    task.ticked &&
      h('rect.ticked', {
        x: 12,
        y: box.height - 8,
        height: 3,
        rx: 1.5,
        width: ((box.width - 24) * task.ticked) / task.items,
      }),
  );
}

function farNodes(plan, nodes, isFaded) {
  const shapes = new Map();
  const add = (kind, d) => shapes.set(kind, (shapes.get(kind) ?? '') + d);
  for (const {id, x, y} of nodes) {
    const state = stateOf(plan.byID.get(id));
    const kind = state + (isFaded(id) ? ' faded' : '');
    const block = `M${x - box.width / 2} ${y - box.height / 2}h${box.width}v${box.height}h${-box.width}z`;
    add(`block ${kind}`, block);
    if (plan.critical.has(id) || id === route.task) add(id === route.task ? 'outline chosen' : 'outline', block);
    if (camera.scale > 0.08) add(`sign ${kind}`, `M${x / 4} ${y / 4}${states[state].glyph}`);
  }
  return [...shapes.keys()]
    .sort()
    .map(kind =>
      h('path', {key: kind, class: kind, d: shapes.get(kind), transform: kind.startsWith('sign') && 'scale(4)'}),
    );
}

function edgePath({from, to, via}) {
  const half = box.height / 2;
  let [x, y] = [from.x, from.y + half];
  let d = `M${x} ${y}`;
  for (const stop of [...via, to]) {
    const top = stop.y - half - (stop === to ? 7 : 0);
    const middle = (y + top) / 2;
    d += `C${x} ${middle} ${stop.x} ${middle} ${stop.x} ${top}`;
    [x, y] = [stop.x, stop.y + half];
    if (stop !== to) d += `V${y}`;
  }
  return d;
}

// graphEdges draws one shape for each kind of edge. Of thousands, only the marked ones are drawn.
function graphEdges(plan, edges) {
  const emphasis = ({from, to}) =>
    plan.critical.get(to.id) === from.id
      ? 'critical'
      : from.id === route.task || to.id === route.task
        ? 'near'
        : 'plain';
  return ['plain', 'near', 'critical'].map(level => {
    const some =
      level === 'plain' && edges.length > 2000 ? [] : edges.filter(edge => emphasis(edge) === level).slice(0, 2000);
    return h(
      'g.edges',
      {key: level, class: level},
      ['needs', 'part'].map(kind =>
        h('path', {
          class: `${kind}-edge`,
          d: some
            .filter(edge => edge.kind === kind)
            .map(edgePath)
            .join(''),
        }),
      ),
      h('path.arrows', {d: some.map(({to}) => `M${to.x} ${to.y - box.height / 2 - 1}l-4.5 -7h9z`).join('')}),
    );
  });
}

function graphView(plan, matching) {
  const layout = currentLayout();
  if (!camera.width) return h('div.graph', {key: 'graph'});
  if (camera.plan !== plan.id) firstLook(plan, layout);
  const {x, y, scale, width, height} = camera;
  const reachX = width / 2 / scale + box.width;
  const reachY = height / 2 / scale + box.height;
  const spans = (stops, axis, middle, reach) =>
    stops.some(s => s[axis] > middle - reach) && stops.some(s => s[axis] < middle + reach);
  const nodes = [...layout.nodes.values()].filter(
    node => Math.abs(node.x - x) < reachX && Math.abs(node.y - y) < reachY,
  );
  const edges = layout.edges.filter(
    ({from, to, via}) => spans([from, to], 'y', y, reachY) && spans([from, to, ...via], 'x', x, reachX),
  );
  const matches = isFiltered() && new Set(matching.map(task => task.id));
  const isFaded = id => matches && !matches.has(id);
  const left = Math.round(width / 2 - x * scale);
  const top = Math.round(height / 2 - y * scale);
  const far = scale < 0.4 || nodes.length > 400;
  const closeIn = event => zoom(0.85 / scale, ...fromMiddle(event));
  const control = (label, onclick, content) => h('button', {'aria-label': label, title: label, onclick}, content);
  return h(
    'div.graph',
    {key: 'graph'},
    h(
      'svg.canvas',
      {
        ...gestures,
        class: far && 'far',
        onclick: far ? closeIn : undefined,
        tabindex: 0,
        role: 'group',
        'aria-label': 'Dependency graph. The arrow keys choose a task.',
      },
      h(
        'g',
        {transform: `translate(${left} ${top}) scale(${scale})`},
        graphEdges(plan, edges),
        far
          ? farNodes(plan, nodes, isFaded)
          : nodes.map(node => graphNode(plan, plan.byID.get(node.id), node, isFaded(node.id))),
      ),
    ),
    h(
      'div.legend',
      h('span', h('i'), 'comes before'),
      layout.edges.some(edge => edge.kind === 'part') && h('span', h('i.dashed'), 'is part of'),
      plan.critical.size > 0 && h('span', h('i.thick'), 'critical path'),
    ),
    h(
      'div.zoom',
      control('Zoom out', () => zoom(1 / 1.4), '−'),
      control('Zoom in', () => zoom(1.4), '+'),
      control('Show all', showWhole, 'Fit'),
    ),
  );
}
