// The keyboard, its help, and the theme.

const shortcuts = [
  ['o', 'Overview'],
  ['1 2 3 4', 'Graph, columns, timeline, changes'],
  ['j k', 'Next and previous item'],
  ['← ↑ ↓ →', 'Move among tasks'],
  ['Enter', 'Open'],
  ['/', 'Find a task'],
  ['w', 'Widen or narrow the task'],
  ['Esc', 'Leave the task, the filters, the past, the plan'],
  [', .', 'Earlier and later commit'],
  ['+ − 0', 'Zoom in, zoom out, show all'],
  ['Shift ←↑↓→', 'Pan the graph'],
  ['t', 'Light or dark'],
  ['?', 'This help'],
];

const helpDialog = () =>
  h(
    'dialog',
    {'aria-label': 'Keys', onclick: event => event.currentTarget.close()},
    h('h1', 'Keys'),
    h(
      'dl',
      shortcuts.map(([keys, text]) =>
        h(
          'div',
          h(
            'dt',
            keys.split(' ').map(key => h('kbd', key)),
          ),
          h('dd', text),
        ),
      ),
    ),
  );
const showHelp = () => $('dialog').showModal();

// remembered reads the stored theme, or stores one. A browser may refuse both.
function remembered(theme) {
  try {
    return theme ? localStorage.setItem('theme', theme) : localStorage.getItem('theme');
  } catch {
    return null;
  }
}

function toggleTheme() {
  const root = document.documentElement.dataset;
  root.theme = (root.theme ? root.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches)
    ? 'light'
    : 'dark';
  remembered(root.theme);
}

// nearest returns the closest of some points in a direction, favouring those straight ahead.
function nearest(from, points, [dx, dy]) {
  let best;
  let least = Infinity;
  for (const point of points) {
    const ahead = (point.x - from.x) * dx + (point.y - from.y) * dy;
    const aside = Math.abs((point.x - from.x) * dy + (point.y - from.y) * dx);
    const distance = ahead + aside * (dx ? 8 : 0.4);
    if (ahead > 1 && distance < least) [best, least] = [point, distance];
  }
  return best;
}

const stops = () => [...document.querySelectorAll($('.work') ? '.work [data-stop]' : '[data-stop]')];

function nextItem(by) {
  const around = (items, i) => items[i < 0 ? 0 : Math.max(0, Math.min(items.length - 1, i + by))];
  if (!$('.graph')) return around(stops(), stops().indexOf(document.activeElement))?.focus();
  const tasks = matchingTasks(app.plan);
  go({
    task: around(
      tasks,
      tasks.findIndex(task => task.id === route.task),
    )?.id,
  });
}

function move(direction, event) {
  if ($('.graph')) {
    if (event.shiftKey) return pan(120 * direction[0], 120 * direction[1]);
    const {nodes} = currentLayout();
    const from = nodes.get(route.task);
    const all = [...nodes.values()];
    const away = node => Math.hypot(node.x - camera.x, node.y - camera.y);
    return go({
      task: (from ? (nearest(from, all, direction) ?? from) : all.reduce((a, b) => (away(b) < away(a) ? b : a))).id,
    });
  }
  if (!$('.columns') || direction[1]) return nextItem(direction[0] + direction[1]);
  const points = stops().map(element => ({element, ...element.getBoundingClientRect().toJSON()}));
  const from = points.find(point => point.element === document.activeElement);
  (from ? nearest(from, points, direction) : points[0])?.element.focus();
}

function stepBack() {
  if (route.task) go({task: ''});
  else if (isFiltered()) go(filters);
  else if (route.at) go({at: ''});
  else go({plan: '', view: '', wide: ''});
}

const toggleWidth = () => go({wide: route.wide ? '' : '1'});

function enterPanel() {
  enterPanelSoon();
  render();
}

async function stepInTime(by) {
  const timeline = app.timeline ?? (await source.timeline(route.plan));
  travel(timeline, eventIndex(timeline) + by);
}

function actionFor(event) {
  const direction = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[event.key];
  // In the side panel and the changes the arrows scroll, and on the scrubber they move it.
  if (direction) return !event.target.closest('.side, .changes, input') && (() => move(direction, event));
  const view = name => () => {
    location.hash = linkTo({view: name});
  };
  return {
    '?': showHelp,
    t: toggleTheme,
    o: () => {
      location.hash = '';
    },
    j: () => nextItem(1),
    k: () => nextItem(-1),
    Escape: stepBack,
    ...($('.work') && {
      1: view('graph'),
      2: view('columns'),
      3: view('timeline'),
      4: view('changes'),
      '/': () => $('#search').focus(),
      ',': () => stepInTime(-1),
      '.': () => stepInTime(1),
    }),
    ...($('.graph') && {'+': () => zoom(1.4), '=': () => zoom(1.4), '-': () => zoom(1 / 1.4), 0: showWhole}),
    ...(route.task && !event.target.closest('a, button, summary') && {Enter: enterPanel}),
    ...(route.task && {w: toggleWidth}),
  }[event.key];
}

function leaveField(field) {
  field.blur();
  field.closest('.detail')?.focus({preventScroll: true});
}

function keyPressed(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || $('dialog[open]')) return;
  if (event.target.matches('#search, select, textarea')) {
    if (event.key === 'Escape') leaveField(event.target);
    return;
  }
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
}
