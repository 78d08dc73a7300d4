// The changed files and the diff of a task or a plan, with the comments that a person writes on its lines.

// linesOf reads the hunks of one file. A line has its number in the old file, in the new one, or in both.
function linesOf(texts) {
  const lines = [];
  let before, after;
  for (const text of texts) {
    const hunk = text.match(/^@@ -(\d+)(?:,\d+)? \+(\d+)/);
    if (hunk) {
      before = Number(hunk[1]);
      after = Number(hunk[2]);
      lines.push({kind: 'hunk', text});
    } else if (text.startsWith('diff --git ')) {
      before = undefined;
    } else if (before === undefined) {
      if (/^(old|new) mode /.test(text)) lines.push({kind: 'hunk', text});
    } else if (text[0] === '+') {
      lines.push({kind: 'added', text, after: after++});
    } else if (text[0] === '-') {
      lines.push({kind: 'removed', text, before: before++});
    } else if (text[0] === ' ') {
      lines.push({kind: 'same', text, before: before++, after: after++});
    } else if (text) {
      lines.push({kind: 'hunk', text});
    }
  }
  return lines;
}

// lacksLines reports whether a file has changed lines that the patch does not show.
function lacksLines({lines, added, removed}) {
  const shown = lines.filter(line => line.kind === 'added' || line.kind === 'removed');
  return shown.length < added + removed;
}

// withLines gives each file of a diff its lines. The patch has the files in the same order, and one that became a link
// twice under the same heading. Files beyond the end of a patch that was cut have no lines.
function withLines(diff) {
  const sections = [];
  for (const text of diff.patch.split('\n')) {
    if (text.startsWith('diff --git ') && text !== sections.at(-1)?.[0]) sections.push([]);
    sections.at(-1)?.push(text);
  }
  const files = diff.files.map((file, i) => ({...file, lines: sections[i] && linesOf(sections[i])}));
  const last = files[sections.length - 1];
  if (diff.truncated && last && lacksLines(last)) last.lines.push({kind: 'hunk', text: 'The diff is cut here.'});
  return {...diff, files};
}

const commentAt = (draft, path, line) => draft.comments.find(comment => comment.path === path && comment.line === line);

function startComment(draft, path, line) {
  if (!commentAt(draft, path, line)) draft.comments.push({path, line, text: ''});
  render();
  $$('.comment textarea')
    .find(field => field.name === `${path}:${line}`)
    .focus();
}

function removeComment(draft, comment) {
  draft.comments = draft.comments.filter(other => other !== comment);
  render();
}

function commentEditor(draft, comment) {
  const name = `${comment.path}:${comment.line}`;
  return h(
    'div.comment',
    textField(comment, 'text', `Comment on ${name}`, {name}),
    h('button', {onclick: () => removeComment(draft, comment)}, 'Remove'),
  );
}

// diffLine draws a line. With a draft, its number in the new file is a button for a comment.
function diffLine(path, line, draft) {
  const commentable = draft && line.after;
  const comment = commentable && commentAt(draft, path, line.after);
  const label = `Comment on line ${line.after} of ${path}`;
  const after = commentable
    ? h(
        'button.number',
        {'aria-label': label, title: label, onclick: () => startComment(draft, path, line.after)},
        line.after,
      )
    : h('span.number', line.after);
  return [
    h('div.row', {class: line.kind}, h('span.number.before', line.before), after, h('code', legibleCode(line.text))),
    comment && commentEditor(draft, comment),
  ];
}

const lineCounts = (added, removed) =>
  h('span.counts', h('ins', `+${number(added)}`), ' ', h('del', `−${number(removed)}`));

// openFiles has whether a file is unfolded, for those that a person has folded or unfolded.
const openFiles = new Map();

function diffFile(file, task, draft, openAtFirst) {
  const key = `${route.plan}/${task} ${file.path}`;
  const open = openFiles.get(key) ?? openAtFirst;
  const toggle = event => {
    event.preventDefault();
    openFiles.set(key, !open);
    render();
  };
  const body = () => {
    if (file.binary) return empty('A binary file.');
    if (!file.lines) return empty('Beyond the part of the diff that is shown.');
    if (file.lines.length === 0) return empty('No line changed.');
    return paged(key, file.lines, 400, line => diffLine(file.path, line, draft));
  };
  return h(
    'details.file',
    {key: file.path, open},
    h(
      'summary.line',
      {onclick: toggle},
      h('span.path', file.old_path && `${file.old_path} → `, file.path),
      file.status !== 'modified' && h('span.meta', file.status),
      !file.binary && lineCounts(file.added, file.removed),
    ),
    open && body(),
  );
}

function diffFiles(diff, task, draft) {
  const total = field => diff.files.reduce((sum, file) => sum + file[field], 0);
  // The files start unfolded while they come to a length that can be read.
  let linesLeft = 600;
  const draw = file => {
    const length = file.lines?.length ?? Infinity;
    const fits = length <= linesLeft;
    if (fits) linesLeft -= length;
    return diffFile(file, task, draft, fits);
  };
  return [
    h(
      'p.meta',
      counted(diff.files.length, 'file'),
      ' · ',
      lineCounts(total('added'), total('removed')),
      diff.uncommitted && ' · with uncommitted edits',
      draft && ' · Choose a line’s number to comment on it.',
    ),
    paged(`files ${task}`, diff.files, 100, draw),
    diff.more_files > 0 && empty(`${counted(diff.more_files, 'more file')} not listed.`),
    (diff.truncated || diff.more_files > 0) && [
      empty('The diff is cut short. All of it is shown by:'),
      command(`lodestar diff ${[route.plan, task].filter(Boolean).join('/')}`),
    ],
  ];
}

// diffs has the diff of the plan under 'plan' and that of the open task under 'task', each with its version.
const diffs = {};

async function readDiff(plan, task) {
  try {
    return withLines(await source.diff(plan, task));
  } catch (error) {
    return {unavailable: error.message, failed: true};
  }
}

// loadDiff reads beside the other loads, since git may take long, and one version at a time. The diff from before stays
// until the new one comes.
async function loadDiff(task, version) {
  const {plan} = route;
  const subject = `${plan}/${task}`;
  const slot = task ? 'task' : 'plan';
  if (diffs[slot]?.subject !== subject) diffs[slot] = {subject};
  const entry = diffs[slot];
  entry.wanted = version;
  if (entry.reading) return;
  entry.reading = true;
  while (entry.version !== entry.wanted) {
    entry.version = entry.wanted;
    entry.diff = await readDiff(plan, task);
    render();
  }
  entry.reading = false;
}

function shownDiff(task) {
  const entry = diffs[task ? 'task' : 'plan'];
  return entry?.subject === `${route.plan}/${task}` ? entry.diff : undefined;
}

function diffBody(task, draft) {
  const diff = shownDiff(task);
  if (route.at) return empty('Changes are shown only for the present.');
  if (!diff) return empty('Reading the changes…');
  if (diff.unavailable) return empty(diff.unavailable);
  return diff.files.length > 0 ? diffFiles(diff, task, draft) : empty('No file has changed.');
}

// changesSection shows the change of a task, or for the empty task that of the plan.
function changesSection(task, draft) {
  const again = () => {
    diffReloads++;
    refresh();
  };
  return h(
    'section.diff',
    {key: 'diff'},
    h('div.line', heading('Changes'), source.live && !route.at && h('button.again', {onclick: again}, 'Refresh')),
    diffBody(task, draft),
  );
}

function changesView(plan, matching) {
  const worked = matching.filter(task => agentsOf(task).length > 0);
  const row = task =>
    h(
      'a.event',
      {...taskLink(task), 'data-stop': true},
      mark(stateOf(task)),
      h('span.title', h('span.id', task.id), ' ', task.title),
      h('span.meta', task.holder ?? task.done_by),
    );
  return h(
    'div.changes',
    {key: 'changes'},
    worked.length > 0 &&
      h('section.authors', heading('Who did what', worked.length), h('div.panel', paged('authors', worked, 8, row))),
    changesSection(''),
  );
}
