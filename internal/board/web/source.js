// The data comes from the server, or from the archive in an exported page. Both sources answer the same questions.

// applyDelta returns the plan that a delta makes of an earlier one.
function applyDelta(base, delta) {
  const changed = new Map(delta.tasks.map(task => [task.id, task]));
  const tasks = (delta.order ?? base.tasks.map(task => task.id)).map(id => changed.get(id) ?? base.byID.get(id));
  const links = task => JSON.stringify([task.parent, task.depends_on, task.inherited]);
  const sameShape = !delta.order && delta.tasks.every(task => links(task) === links(base.byID.get(task.id)));
  // A path of one task says nothing. Each task on it maps to the one before.
  const path = delta.critical_path.length > 1 ? delta.critical_path : [];
  return {
    ...delta,
    tasks,
    byID: new Map(tasks.map(task => [task.id, task])),
    critical: new Map(path.map((id, i) => [id, path[i - 1]])),
    shape: sameShape ? base.shape : {},
  };
}

// applyPatch returns the details of a task that an export's patch makes of those at a later revision.
function applyPatch(base, {set, unset = [], splices = {}, posts = [], dropped = []}) {
  const task = {...base, ...set};
  for (const name of unset) delete task[name];
  for (const [name, {start, count, entries}] of Object.entries(splices))
    task[name] = base[name].slice(0, start).concat(entries, base[name].slice(start + count));
  const gone = new Set(dropped);
  task.thread = base.thread.filter(post => !gone.has(post.message_id)).concat(posts);
  if (posts.length) task.thread.sort((a, b) => (a.message_id < b.message_id ? -1 : 1));
  return task;
}

function serverSource() {
  async function ask(path, query = {}) {
    const response = await fetch(`api/${path}?${hashOf(query).slice(1)}`, {headers: authorization()});
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  // act returns the command's envelope, which is also how a refusal comes.
  async function act(name, fields) {
    const headers = {...authorization(), 'Content-Type': 'application/json'};
    const response = await fetch(`api/${name}`, {method: 'POST', headers, body: JSON.stringify(fields)}).catch(() => {
      throw new Error('The server did not answer, so this may or may not have been done.');
    });
    if (!response.headers.get('Content-Type')?.includes('json')) throw new Error(await response.text());
    return response.json();
  }
  return {
    live: true,
    act,
    diff: (plan, task) => ask('diff', {plan, task}),
    overview: () => ask('overview'),
    plan: async (plan, at, base) => applyDelta(base, await ask('plan', {plan, at, since: base?.version})),
    task: (plan, task, at) => ask('task', {plan, task, at}),
    timeline: plan => ask('timeline', {plan}),
  };
}

function archiveSource({overview, plans}) {
  function archived(id) {
    if (!Object.hasOwn(plans, id)) throw new Error(`This export has no plan ${id}.`);
    return plans[id];
  }
  function backTo(id, at) {
    const {revisions} = archived(id);
    const isNamed = revision => revision.plan.revision.startsWith(at.toLowerCase());
    if (at && revisions.filter(isNamed).length > 1) throw new Error(`More than one commit begins with ${at}.`);
    const i = at ? revisions.findIndex(isNamed) : 0;
    if (i < 0)
      throw new Error(
        `This export has the plan's last ${revisions.length} commits. For earlier ones, run lodestar board.`,
      );
    return revisions.slice(0, i + 1);
  }
  return {
    live: false,
    overview: () => overview,
    plan: (id, at) => backTo(id, at).reduce((base, r) => applyDelta(base, r.plan), undefined),
    task(id, task, at) {
      const found = backTo(id, at).filter(r => Object.hasOwn(r.dossiers, task));
      if (!found.length) throw new Error(`This export has no task ${task}.`);
      return found.map(r => r.dossiers[task]).reduce(applyPatch, {thread: []});
    },
    diff(id, task) {
      const {diffs = {}} = archived(id);
      if (!Object.hasOwn(diffs, task)) throw new Error('This export does not have these changes.');
      return diffs[task];
    },
    timeline: id => archived(id).timeline,
  };
}
