// What a person can do on a board that was started with --write. The server decides whether it is allowed.

const canAct = () => Boolean(app.overview.writable) && !route.at;

// A draft has what was typed for a task or a plan, the form that is open, and how the last action went. It is kept
// apart from the page, so that neither an update nor a look at another task loses it.
const drafts = new Map();

function draftOf(task) {
  const key = `${route.plan}/${task}`;
  if (!drafts.has(key)) drafts.set(key, {plan: route.plan, task, answer: '', reject: '', hold: '', comments: []});
  return drafts.get(key);
}

const writtenComments = draft => draft.comments.filter(comment => comment.text.trim());
const hasUnsentText = draft => Boolean(draft.answer || draft.reject || draft.hold) || writtenComments(draft).length > 0;

// textField edits one field of an object.
function textField(owner, field, label, props) {
  const oninput = event => {
    owner[field] = event.target.value;
    render();
  };
  return h('textarea', {rows: 2, 'aria-label': label, placeholder: label, value: owner[field], oninput, ...props});
}

const actionWords = {
  approve: {busy: 'Approving. Checks may take a while…', done: 'Approved.'},
  reject: {busy: 'Sending back…', done: 'Sent back.'},
  answer: {busy: 'Answering…', done: 'Answered.'},
  hold: {busy: 'Holding…', done: 'Held.'},
  release: {busy: 'Releasing…', done: 'Released.'},
  merge: {busy: 'Merging. Checks may take a while…', done: 'Merged.'},
};

// doneText tells a merge from a pull request that has only been opened.
function doneText(name, data) {
  if (name !== 'merge' || data.state === 'merged') return actionWords[name].done;
  if (data.pr_url) return `The pull request is open: ${data.pr_url}`;
  return `Pushed ${data.pushed}. Open its pull request at ${data.open_url ?? 'your forge'}`;
}

// act sends an action. What was typed for it is cleared only once it has succeeded.
async function act(draft, name, fields) {
  if (draft.busy) return;
  Object.assign(draft, {busy: true, outcome: {name, text: actionWords[name].busy}});
  render();
  try {
    const reply = await source.act(name, {plan: draft.plan, task: draft.task || undefined, ...fields});
    draft.outcome = reply.ok
      ? {name, text: doneText(name, reply.data), warnings: reply.warnings}
      : {name, failed: true, text: reply.error.message, warnings: reply.warnings, next: reply.next};
  } catch (error) {
    draft.outcome = {name, failed: true, text: error.message};
  }
  draft.busy = false;
  if (!draft.outcome.failed) {
    draft.form = undefined;
    if (name in draft) draft[name] = '';
    if (name === 'reject' || name === 'approve') draft.comments = [];
    if (name !== 'merge' && !draft.outcome.warnings?.length) forgetOutcomeSoon(draft);
  }
  render();
  // An approval is refused if the work has changed, which uncommitted edits do without an event.
  diffReloads++;
  changed();
}

// forgetOutcomeSoon takes the word of success away, before the task goes on and makes it untrue.
function forgetOutcomeSoon(draft) {
  const {outcome} = draft;
  setTimeout(() => {
    if (draft.outcome === outcome) draft.outcome = undefined;
    render();
  }, 5000);
}

function outcomeOf({outcome}) {
  if (!outcome) return null;
  return h(
    'div.outcome',
    {class: outcome.failed && 'refused', role: outcome.failed ? 'alert' : 'status'},
    h('p', outcome.text),
    outcome.warnings?.map(text => h('p', text)),
    outcome.next?.map(next => command(next.cmd)),
  );
}

// actionButton stays focusable while it waits, which a disabled button would not.
function actionButton(draft, selector, text, onclick) {
  return h(selector, {key: text, type: 'button', 'aria-disabled': String(Boolean(draft.busy)), onclick}, text);
}

// showForm opens the form of an action, or closes the one that is open.
function showForm(draft, name) {
  if (draft.busy) return;
  const before = draft.form;
  Object.assign(draft, {form: name, outcome: undefined});
  render();
  const area = $(draft.task ? '.detail .actions' : '.work .actions');
  area.querySelector(name ? 'textarea, .cancel' : `.${before}`)?.focus();
}

function actionForm(draft, submitText, fields, ...content) {
  const send = () => act(draft, draft.form, fields);
  return h(
    'div.form',
    {onkeydown: event => sendOnControlEnter(event, send)},
    content,
    h(
      'div.buttons',
      actionButton(draft, 'button.primary', submitText, send),
      actionButton(draft, 'button.cancel', 'Cancel', () => showForm(draft, undefined)),
    ),
  );
}

function sendOnControlEnter(event, send) {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) send();
}

// rejectForm lists every comment, since the line of one may have left the diff.
function rejectForm(draft) {
  const comments = writtenComments(draft);
  const row = comment =>
    h(
      'li.line',
      h('code', `${comment.path}:${comment.line}`),
      h('span.meta', comment.text),
      h('button', {onclick: () => removeComment(draft, comment)}, 'Remove'),
    );
  const submitText = comments.length > 0 ? `Send back with ${counted(comments.length, 'comment')}` : 'Send back';
  return actionForm(
    draft,
    submitText,
    {reason: draft.reject, comments},
    textField(draft, 'reject', 'What has to change?'),
    h('ul', comments.map(row)),
  );
}

const approval = draft => ({commit: shownDiff(draft.task)?.head ?? ''});

const forms = {
  reject: rejectForm,
  approve: draft =>
    actionForm(draft, 'Approve', approval(draft), h('p', 'Approve, and drop the comments that were not sent?')),
  hold: draft => actionForm(draft, 'Hold', {reason: draft.hold}, textField(draft, 'hold', 'Why is it held?')),
  release: draft =>
    actionForm(draft, 'Release', {}, h('p', 'Take the task away from the agent that is working on it?')),
  merge: draft =>
    actionForm(
      draft,
      'Merge',
      {},
      h('p', `Merge ${draft.task || draft.plan} into ${app.plan.target || 'its target'}?`),
    ),
};

const formButton = (draft, name, text, look = '') =>
  actionButton(draft, `button.${name}${look}`, text, () => showForm(draft, name));

function actionArea(draft, buttons) {
  if (!draft.form && !draft.outcome && !buttons.some(Boolean)) return null;
  return h(
    'div.actions',
    {key: 'actions', tabindex: -1},
    outcomeOf(draft),
    draft.form ? forms[draft.form](draft) : h('div.buttons', buttons),
  );
}

const waitsForMerge = task => needsOf(task).some(need => need.kind === 'merge');
const waitsForReview = task => task.status === 'done' || needsOf(task.id).some(need => need.kind === 'review');

function taskActions(task, dossier) {
  const draft = draftOf(task.id);
  const comments = writtenComments(draft).length;
  const diff = shownDiff(task.id);
  const approve = () => (comments > 0 ? showForm(draft, 'approve') : act(draft, 'approve', approval(draft)));
  const isOpen = !['done', 'verified', 'cancelled'].includes(task.status);
  const approveButton = waitsForMerge(task.id) ? 'button.approve' : 'button.approve.primary';
  return actionArea(draft, [
    // What is approved is the diff that was shown.
    waitsForReview(task) && diff && !diff.failed && actionButton(draft, approveButton, 'Approve', approve),
    waitsForMerge(task.id) && formButton(draft, 'merge', 'Merge…', '.primary'),
    waitsForReview(task) && formButton(draft, 'reject', comments > 0 ? `Send back (${comments})…` : 'Send back…'),
    isOpen && !task.held && formButton(draft, 'hold', 'Hold…'),
    task.held &&
      !dossier.open_question &&
      actionButton(draft, 'button.release', 'Release', () => act(draft, 'release', {held: true})),
    !task.held && task.status === 'claimed' && formButton(draft, 'release', 'Release…'),
  ]);
}

function planActions() {
  const draft = draftOf('');
  return actionArea(draft, [waitsForMerge('') && formButton(draft, 'merge', 'Merge…', '.primary')]);
}

function answerForm(need) {
  const {question, options = []} = need;
  const draft = draftOf(need.task_id);
  const answer = text => act(draft, 'answer', {text});
  const send = () => answer(draft.answer);
  return h(
    'div.form',
    {onkeydown: event => sendOnControlEnter(event, send)},
    longText(question),
    options.map(option => actionButton(draft, 'button.option', option, () => answer(option))),
    textField(draft, 'answer', options.length > 0 ? 'Another answer' : 'The answer'),
    h('div.buttons', actionButton(draft, 'button.answer.primary', 'Answer', send)),
  );
}
