// Where the focus goes as the page changes. Links that open a task name it in data-task or data-opens.

const taskOf = element => element?.dataset.task ?? element?.dataset.opens;

// linkLike finds the element that now stands for a link, which may have been drawn anew.
function linkLike(link) {
  if (link.isConnected) return link;
  if (!taskOf(link)) return undefined;
  const isSame = other => taskOf(other) === taskOf(link) && other.classList[0] === link.classList[0];
  return $$('[data-task], [data-opens]').find(isSame);
}

// opener had the focus before the task's panel took it.
let opener;

// panelWantsFocus is set until the panel is there, which it is not while its plan is being read.
let panelWantsFocus = false;

function enterPanelSoon() {
  if (!document.activeElement.closest('.detail')) opener = document.activeElement;
  panelWantsFocus = true;
}

// leavePanel gives the focus back to what opened the panel, or else to the task in the view.
function leavePanel(task) {
  const inView = $$('[data-task]').find(element => element.dataset.task === task);
  const candidates = [opener && linkLike(opener), inView, $('.canvas'), $('.tabs [aria-current]')];
  opener = undefined;
  for (const element of candidates) {
    // The graph takes the focus as a whole, and the list of results has closed.
    if (!element || element.matches('body, .node, .result, #search')) continue;
    element.focus();
    if (element === document.activeElement) return;
  }
}

// rememberFocus returns a function to call after a render. It follows an element that was replaced, such as a card that
// moved to another column, and keeps the focus in the panel when a button there goes away.
function rememberFocus() {
  const focused = document.activeElement;
  const wasInPanel = focused.closest('.detail');
  return () => {
    const panel = $('.detail');
    const lost = document.activeElement === document.body;
    if (panel && (panelWantsFocus || (lost && wasInPanel))) panel.focus({preventScroll: true});
    else if (lost && taskOf(focused)) linkLike(focused)?.focus({preventScroll: true});
    if (panel || !route.task) panelWantsFocus = false;
  };
}
