// What is shown is in the URL's hash: plan, view, task, at (a commit), and the filters q, state, agent and label.

let route = {};
const routeOf = hash => Object.fromEntries(new URLSearchParams(hash.slice(1)));
const hashOf = fields => '#' + new URLSearchParams(Object.entries(fields).filter(([, value]) => value));
const linkTo = changes => hashOf({...route, ...changes});
const linkToTask = (plan, task) => plan === route.plan ? linkTo({task}) : hashOf({plan, task});

// go changes the route without a new entry in the browser's history, as typing and scrubbing should. The URL
// follows a moment later, since browsers refuse to change it many times a second.
let urlUpdate;
function go(changes) {
  showRoute(routeOf(linkTo(changes)));
  urlUpdate = setTimeout(() => history.replaceState(null, '', hashOf(route)), 120);
}

const filters = {q: '', state: '', agent: '', label: ''};
const isFiltered = () => Object.keys(filters).some(name => route[name]);

function matchingTasks(plan) {
  if (!isFiltered()) return plan.tasks;
  const words = (route.q ?? '').toLowerCase().split(/\s+/).filter(Boolean);
  const mentions = task => {
    const text = [task.id, task.title, task.holder, task.reason, task.labels].join(' ').toLowerCase();
    return words.every(word => text.includes(word));
  };
  return plan.tasks.filter(task =>
    (!route.state || route.state === stateOf(task) || route.state === 'critical' && plan.critical.has(task.id)) &&
    (!route.agent || route.agent === task.holder) &&
    (!route.label || task.labels?.includes(route.label)) && mentions(task));
}
