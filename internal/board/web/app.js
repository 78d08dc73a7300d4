// Loads what the route needs, and draws the page.

let source;
const app = {overview: undefined, plan: undefined, dossier: undefined, timeline: undefined, error: '', connected: true, skew: 0};

// now is the server's time, or the time of the export.
const now = () => source.live ? Date.now() + app.skew : +new Date(app.overview.now);

// loaded has, for each part of app, what it was loaded for. A part is not loaded again for the same.
const loaded = {};
async function load(name, key, read) {
  if (loaded[name] === key) return;
  const plan = route.plan, value = await read();
  if (plan === route.plan) [app[name], loaded[name]] = [value, key];
}

async function loadPlan() {
  const {plan, at, task = ''} = route;
  // The counts change without a commit when a lease runs out.
  const latest = JSON.stringify(app.overview.plans.find(p => p.id === plan) ?? plan), version = `${plan} ${at ?? latest}`;
  // The scrubber stays while it is in use, even at the latest commit.
  const wantsTimeline = at || currentView() === 'timeline' || $('.scrubber :is(input, button):focus');
  const timeline = load('timeline', wantsTimeline ? latest : '', () => wantsTimeline ? source.timeline(plan) : undefined);
  const rest = load('plan', version, () => source.plan(plan, at, app.plan)).then(() =>
    load('dossier', `${task} ${version}`, () => !task || app.plan?.byID.has(task) ? source.task(plan, task, at) : undefined));
  const failure = (await Promise.allSettled([timeline, rest])).find(result => result.reason);
  if (failure) throw failure.reason;
}

// refresh runs one load at a time. Whatever changes meanwhile is caught by one more.
let refreshing = false, outdated = false, changes = 0;
async function refresh() {
  outdated = true;
  if (refreshing) return;
  for (refreshing = true; outdated; render()) {
    outdated = false;
    try {
      await load('overview', changes, async () => {
        const overview = await source.overview();
        app.skew = new Date(overview.now) - Date.now();
        return overview;
      });
      if (route.plan && app.overview) await loadPlan();
      app.error = '';
    } catch (error) {
      app.error = error.message;
    }
  }
  refreshing = false;
}

function showRoute(next) {
  const before = route;
  route = next;
  clearTimeout(urlUpdate);
  if (route.plan !== before.plan) for (const name of ['plan', 'dossier', 'timeline']) app[name] = loaded[name] = undefined;
  render();
  if ($('.graph') && route.task !== before.task) bringIntoView(route.task);
  if ($('.graph') && route.q !== before.q && route.q) bringIntoView(matchingTasks(app.plan)[0]?.id);
  if (route.task && route.task !== before.task) $('.card[aria-current]')?.scrollIntoView({block: 'nearest', inline: 'nearest'});
  if (route.at !== before.at) $('.commits [aria-current]')?.scrollIntoView({block: 'nearest'});
  refresh();
}

function header({repository, plans, needs}) {
  const status = !source.live ? `Exported ${fullTime(now())}` : app.connected ? 'Live' : 'Offline';
  const ids = new Set([...plans.map(plan => plan.id), route.plan]);
  return h('header',
    h('a.brand', {href: '#', title: 'Overview (o)'}, drawing('M0-8 2-2 8 0 2 2 0 8-2 2-8 0-2-2z'), h('b', 'Lodestar'), h('span', repository)),
    route.plan && h('select', {'aria-label': 'Plan', value: route.plan,
      onchange: event => { location.hash = hashOf({plan: event.target.value, view: route.view}); }},
    [...ids].map(id => h('option', {key: id, value: id}, id))),
    h('span.gap'),
    route.plan && needs.length > 0 && h('a.waiting', {href: '#'}, number(needs.length), h('span', needs.length > 1 ? ' need you' : ' needs you')),
    h('span.status', {class: status.split(' ')[0].toLowerCase(), role: 'status'}, status),
    h('button.theme', {onclick: toggleTheme, 'aria-label': 'Light or dark', title: 'Light or dark (t)'}, glyph('claimed')),
    h('button.help', {onclick: showHelp, 'aria-label': 'Keys', title: 'Keys (?)'}, '?'));
}

let nextFrame, nextMinute;
function render() {
  const {overview, plan} = app, focused = document.activeElement;
  const problems = app.connected ? [app.error, ...overview?.warnings ?? []] :
    ['The server is gone, so this may be out of date. The page reconnects when lodestar board is back on this address.'];
  patch($('#app'), [
    overview && header(overview), problems.filter(Boolean).map(text => h('p.problem', {role: 'alert'}, text)),
    overview && (route.plan ? plan ? planPage(plan) : absentPlan() : overviewPage(overview)), helpDialog(),
  ]);
  // A card that moves to another column is a new element.
  if (focused !== document.activeElement && focused?.dataset.task) {
    [...document.querySelectorAll('[data-task]')].find(e => e.dataset.task === focused.dataset.task)?.focus({preventScroll: true});
  }
  if (measureFrame()) return render();
  document.title = [overview?.needs.length && `(${overview.needs.length})`, route.plan ?? overview?.repository, '· Lodestar'].filter(Boolean).join(' ');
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
  addEventListener('popstate', () => showRoute(routeOf(location.hash)));
  addEventListener('resize', renderSoon);
  addEventListener('keydown', keyPressed);
  showRoute(routeOf(location.hash));
  if (!source.live) return;
  follow(() => { changes++; refresh(); }, connected => {
    if (connected !== app.connected) app.connected = connected, render();
  });
}
