// Loads what the route needs, and draws the page.

let source;
const app = {
  overview: undefined,
  plan: undefined,
  dossier: undefined,
  timeline: undefined,
  error: '',
  disconnection: '',
  skew: 0,
};

// now is the server's time, or the time of the export.
const now = () => (source.live ? Date.now() + app.skew : +new Date(app.overview.now));

// loaded has, for each part of app, what it was loaded for. A part is not loaded again for the same.
const loaded = {};

async function load(name, key, read) {
  if (loaded[name] === key) return;
  const plan = route.plan;
  const value = await read();
  if (plan !== route.plan) return;
  app[name] = value;
  loaded[name] = key;
}

async function loadOverview() {
  const overview = await source.overview();
  app.skew = new Date(overview.now) - Date.now();
  return overview;
}

async function loadTimeline(latest) {
  // The scrubber stays while it is in use, even at the latest commit.
  const wanted = route.at || currentView() === 'timeline' || $('.scrubber :is(input, button):focus');
  await load('timeline', wanted ? latest : '', () => (wanted ? source.timeline(route.plan) : undefined));
}

// diffReloads counts the times that a person has asked for the diff again.
let diffReloads = 0;

async function loadTasks(latest) {
  const {plan, at, task = ''} = route;
  const version = `${plan} ${at ?? latest}`;
  await load('plan', version, () => source.plan(plan, at, app.plan));
  if (plan !== route.plan) return;
  const card = app.plan.byID.get(task);
  if (!at && card) loadDiff(task, `${diffReloads} ${JSON.stringify(card)} ${app.plan.state}`);
  if (!at && currentView() === 'changes') loadDiff('', `${diffReloads} ${version}`);
  await load('dossier', `${task} ${version}`, () => (!task || card ? source.task(plan, task, at) : undefined));
}

async function loadPlan() {
  // The counts change without a commit when a lease runs out.
  const latest = JSON.stringify(app.overview.plans.find(plan => plan.id === route.plan) ?? route.plan);
  const results = await Promise.allSettled([loadTimeline(latest), loadTasks(latest)]);
  const failure = results.find(result => result.reason);
  if (failure) throw failure.reason;
}

let refreshing = false;
let outdated = false;
let changes = 0;

// refresh runs one load at a time. Whatever changes meanwhile is caught by one more.
async function refresh() {
  outdated = true;
  if (refreshing) return;
  refreshing = true;
  while (outdated) {
    outdated = false;
    try {
      await load('overview', changes, loadOverview);
      if (route.plan && app.overview) await loadPlan();
      app.error = '';
    } catch (error) {
      app.error = error.message;
    }
    render();
  }
  refreshing = false;
}

// changed is called when the repository's state may have changed.
function changed() {
  changes++;
  refresh();
}

function showRoute(next) {
  const before = route;
  route = next;
  clearTimeout(urlUpdate);
  if (route.plan !== before.plan) {
    for (const name of ['plan', 'dossier', 'timeline']) {
      delete app[name];
      delete loaded[name];
    }
  }
  render();
  if ($('.graph') && route.task !== before.task) bringIntoView(route.task);
  if ($('.graph') && route.q !== before.q && route.q) bringIntoView(bestFirst(matchingTasks(app.plan))[0]?.id);
  if (route.task && route.task !== before.task)
    $('.card[aria-current]')?.scrollIntoView({block: 'nearest', inline: 'nearest'});
  if (route.at !== before.at) $('.commits [aria-current]')?.scrollIntoView({block: 'nearest'});
  if (before.task && !route.task && route.plan === before.plan) leavePanel(before.task);
  refresh();
}

// followLink shows what the URL names, after a link, the browser's history or the address bar changed it.
function followLink() {
  const hasNewToken = takeToken();
  const next = routeOf(location.hash);
  const opensTask =
    next.task && (next.task !== route.task || taskOf(document.activeElement) === next.task || $('#search:focus'));
  if (opensTask) enterPanelSoon();
  showRoute(next);
  if (hasNewToken) reconnect();
}

function boardStatus() {
  if (route.at && route.plan) return 'Past';
  if (!source.live) return `Exported ${fullTime(now())}`;
  return app.disconnection ? 'Offline' : 'Live';
}

function planChoice(plans) {
  const ids = new Set([...plans.map(plan => plan.id), route.plan]);
  const onchange = event => {
    location.hash = hashOf({plan: event.target.value, view: route.view});
  };
  return h(
    'select',
    {'aria-label': 'Plan', value: route.plan, onchange},
    [...ids].map(id => h('option', {key: id, value: id}, id)),
  );
}

function header({repository, plans, needs}) {
  const status = boardStatus();
  return h(
    'header',
    h(
      'a.brand',
      {href: '#', title: 'Overview (o)'},
      drawing('M0-8 2-2 8 0 2 2 0 8-2 2-8 0-2-2z'),
      h('b', 'Lodestar'),
      h('span', repository),
    ),
    route.plan && planChoice(plans),
    h('span.gap'),
    route.plan &&
      needs.length > 0 &&
      h('a.waiting', {href: '#'}, number(needs.length), h('span', needs.length > 1 ? ' need you' : ' needs you')),
    h('span.status', {class: status.split(' ')[0].toLowerCase(), role: 'status'}, status),
    h(
      'button.theme',
      {onclick: toggleTheme, 'aria-label': 'Light or dark', title: 'Light or dark (t)'},
      glyph('claimed'),
    ),
    h('button.help', {onclick: showHelp, 'aria-label': 'Keys', title: 'Keys (?)'}, '?'),
  );
}

function mainPart() {
  if (!route.plan) return overviewPage(app.overview);
  return app.plan ? planPage(app.plan) : absentPlan();
}

function wholePage() {
  const {overview} = app;
  const problems = app.disconnection ? [app.disconnection] : [app.error, ...(overview?.warnings ?? [])];
  return [
    overview && header(overview),
    problems.filter(Boolean).map(text => h('p.problem', {role: 'alert'}, text)),
    route.at && app.plan && pastBanner(app.plan),
    overview && mainPart(),
    helpDialog(),
  ];
}

function pageTitle() {
  const waiting = app.overview?.needs.length;
  return [waiting && `(${waiting})`, route.plan ?? app.overview?.repository, '· Lodestar'].filter(Boolean).join(' ');
}

let nextFrame;
let nextMinute;

function render() {
  const restoreFocus = rememberFocus();
  preact.render(wholePage(), $('#app'));
  restoreFocus();
  if (measureFrame()) return render();
  document.title = pageTitle();
  // The only timer: times are shown to the minute.
  clearTimeout(nextMinute);
  if (source.live) nextMinute = setTimeout(renderSoon, 30000);
}

function renderSoon() {
  cancelAnimationFrame(nextFrame);
  nextFrame = requestAnimationFrame(render);
}

function start() {
  const archive = $('#archive').textContent;
  source = archive ? archiveSource(JSON.parse(archive)) : serverSource();
  if (remembered()) document.documentElement.dataset.theme = remembered();
  // Unlike hashchange, popstate also comes for a link to the hash that the URL still has.
  addEventListener('popstate', followLink);
  addEventListener('resize', renderSoon);
  addEventListener('keydown', keyPressed);
  addEventListener('beforeunload', event => {
    if ([...drafts.values()].some(hasUnsentText)) event.preventDefault();
  });
  document.addEventListener('visibilitychange', reconnect);
  takeToken();
  followLink();
  reconnect();
}
