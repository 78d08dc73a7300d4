// What is shown is in the URL's hash: plan, view, task, wide (the task's panel), at (a commit), and the filters q,
// state, agent and label.

let route = {};
const routeOf = hash => Object.fromEntries(new URLSearchParams(hash.slice(1)));
const hashOf = fields => '#' + new URLSearchParams(Object.entries(fields).filter(([, value]) => value));
const linkTo = changes => hashOf({...route, ...changes});
const linkToTask = (plan, task) => (plan === route.plan ? linkTo({task}) : hashOf({plan, task}));

// go changes the route without a new entry in the browser's history, as typing and scrubbing should. The URL
// follows a moment later, since browsers refuse to change it many times a second.
let urlUpdate;
function go(changes) {
  showRoute(routeOf(linkTo(changes)));
  urlUpdate = setTimeout(() => history.replaceState(null, '', hashOf(route)), 120);
}

// isRouteCommit reports whether the route names a commit, which it may do by the start of its hash.
const isRouteCommit = commit => commit.startsWith(route.at.toLowerCase());
