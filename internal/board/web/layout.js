// Lays a plan out in layers from top to bottom. Each connected part is layered, ordered to cross less, and
// straightened. Then the parts are packed in rows.

const box = {width: 224, height: 72, gapX: 24, gapY: 44, lane: 14};

// linksOf returns the nodes and their edges, each from what has to be done first: a dependency, a dependency of a
// parent, or a child.
function linksOf(plan) {
  const nodes = new Map(plan.tasks.map(({id}) => [id, {id, width: box.width, ins: [], outs: []}]));
  const edges = [];
  const link = (from, to, kind) => {
    if (!from || !to || from === to) return;
    const edge = {from, to, kind, via: []};
    edges.push(edge);
    from.outs.push(edge);
    to.ins.push(edge);
  };
  for (const task of plan.tasks) {
    const node = nodes.get(task.id);
    for (const id of new Set([...task.depends_on, ...(task.inherited ?? [])])) link(nodes.get(id), node, 'needs');
    link(node, nodes.get(task.parent), 'part');
  }
  return {nodes, edges};
}

function connectedParts(nodes) {
  const seen = new Set();
  const parts = [];
  for (const first of nodes.values()) {
    if (seen.has(first)) continue;
    const found = new Set([first]);
    for (const node of found) {
      seen.add(node);
      for (const edge of node.ins) found.add(edge.from);
      for (const edge of node.outs) found.add(edge.to);
    }
    parts.push([...found]);
  }
  return parts;
}

// layered puts each node in the first layer with room below all that it waits for. A cycle is cut anywhere.
function layered(nodes) {
  const widest = Math.max(5, Math.ceil(Math.sqrt(nodes.length)));
  const layers = [];
  const waiting = new Map(nodes.map(node => [node, node.ins.length]));
  const queue = new Set(nodes.filter(node => !node.ins.length));
  const pending = queue.values();
  const rest = nodes.values();
  for (let placed = 0; placed < nodes.length; placed++) {
    while (queue.size === placed) queue.add(rest.next().value);
    const node = pending.next().value;
    node.layer = node.ins.reduce((layer, edge) => Math.max(layer, (edge.from.layer ?? -1) + 1), 0);
    while (layers[node.layer]?.length >= widest) node.layer++;
    Object.assign(node, {above: [], below: []});
    layers[node.layer] ??= [];
    layers[node.layer].push(node);
    for (const {to} of node.outs) {
      waiting.set(to, waiting.get(to) - 1);
      if (waiting.get(to) === 0) queue.add(to);
    }
  }
  return layers;
}

// addLanes gives an edge a narrow node in each layer that it passes, unless that would take too many.
function addLanes(nodes, layers) {
  const edges = nodes.flatMap(node => node.outs).filter(edge => edge.to.layer > edge.from.layer);
  const affordable = edges.reduce((sum, edge) => sum + edge.to.layer - edge.from.layer - 1, 0) <= 5000;
  for (const edge of edges) {
    for (let layer = edge.from.layer + 1; affordable && layer < edge.to.layer; layer++) {
      edge.via.push({layer, width: 0, above: [], below: []});
      layers[layer].push(edge.via.at(-1));
    }
    let upper = edge.from;
    for (const lower of [...edge.via, edge.to]) {
      upper.below.push(lower);
      lower.above.push(upper);
      upper = lower;
    }
  }
}

const meanX = (nodes, otherwise) =>
  nodes.length ? nodes.reduce((sum, node) => sum + node.x, 0) / nodes.length : otherwise;

// spread puts a layer's nodes as near to where they want to be as their order and their widths allow, by pooling
// neighbours that would overlap. Lanes give way to tasks.
function spread(layer) {
  const pools = [];
  layer.forEach((node, i) => {
    const left = layer[i - 1];
    node.offset = left
      ? left.offset + (left.width + node.width) / 2 + (left.width && node.width ? box.gapX : box.lane)
      : 0;
    const weight = node.width ? 1000 : 1;
    const pool = {sum: (node.want - node.offset) * weight, weight, count: 1};
    while (pools.length && pools.at(-1).sum / pools.at(-1).weight > pool.sum / pool.weight) {
      const joined = pools.pop();
      for (const field in pool) pool[field] += joined[field];
    }
    pools.push(pool);
  });
  let first = 0;
  for (const {sum, weight, count} of pools) {
    for (const node of layer.slice(first, first + count)) node.x = sum / weight + node.offset;
    first += count;
  }
}

// arrange sweeps down and up, sorting each layer by where its neighbours are, and then straightens in that order.
function arrange(layers) {
  const sweep = (order, neighbours, sort) =>
    order.forEach(layer => {
      for (const node of layer) node.want = meanX(neighbours(node), node.x ?? 0);
      if (sort) layer.sort((a, b) => a.want - b.want);
      spread(layer);
    });
  const upwards = layers.toReversed();
  for (let i = 0; i < 3; i++) {
    sweep(layers, node => node.above, true);
    sweep(upwards, node => node.below, true);
  }
  sweep(layers, node => node.above, true);
  const tasksFirst = nodes => (nodes.some(node => node.width) ? nodes.filter(node => node.width) : nodes);
  sweep(upwards, node => tasksFirst(node.below), false);
  sweep(layers, node => tasksFirst(node.above), false);
}

// layOut returns nodes by id with their centres, edges with the lanes that they pass, and the size of it all.
function layOut(plan) {
  const {nodes, edges} = linksOf(plan);
  const pitch = box.height + box.gapY;
  [...nodes.values()].forEach((node, i) => {
    node.order = i;
  });
  const parts = connectedParts(nodes).map(members => {
    const layers = layered(members.sort((a, b) => a.order - b.order));
    addLanes(members, layers);
    arrange(layers);
    const all = layers.flat();
    const left = all.reduce((x, node) => Math.min(x, node.x - node.width / 2), Infinity);
    const right = all.reduce((x, node) => Math.max(x, node.x + node.width / 2), -Infinity);
    return {all, left, width: right - left + box.gapX, height: layers.length * pitch};
  });
  const rowWidth = Math.max(
    3 * (box.width + box.gapX),
    Math.sqrt(1.6 * parts.reduce((sum, p) => sum + p.width * p.height, 0)),
  );
  let x = 0;
  let y = 0;
  let width = 0;
  let height = 0;
  for (const p of parts) {
    if (x > 0 && x + p.width > rowWidth) [x, y] = [0, height];
    for (const node of p.all)
      [node.x, node.y] = [Math.round(node.x - p.left + x), y + node.layer * pitch + box.height / 2];
    x += p.width;
    [width, height] = [Math.max(width, x), Math.max(height, y + p.height)];
  }
  return {nodes, edges, width: width - box.gapX, height: height - box.gapY};
}
