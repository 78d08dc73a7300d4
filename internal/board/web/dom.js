// Views describe elements with h, and Preact changes the page to match. Strings only ever become text nodes and
// attribute values.

const $ = selector => document.querySelector(selector);
const $$ = selector => [...document.querySelectorAll(selector)];

// Control codes and the marks that reorder text are left out, as in the terminal views. Code that is being reviewed has
// their numbers in their place, but for the carriage return at the end of a line.
const illegible = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const legible = text => text.replace(illegible, '');
const codePoint = character => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`;
const legibleCode = line => line.replace(/\r$/, '').replace(illegible, codePoint);

function legibleChild(child) {
  if (Array.isArray(child)) return child.map(legibleChild);
  return typeof child === 'string' ? legible(child) || null : child;
}

const classes = (...names) => names.filter(Boolean).join(' ') || undefined;

// h describes an element such as 'li.card'. The props may be left out.
function h(selector, ...children) {
  const hasProps = children[0]?.constructor === Object;
  const props = hasProps ? {...children.shift()} : {};
  const [tag, ...names] = selector.split('.');
  props.class = classes(...names, props.class);
  if (props.title) props.title = legible(props.title);
  return preact.h(tag, props, children.map(legibleChild));
}

// current is the value of aria-current, which is absent from all but the current element.
const current = isCurrent => (isCurrent ? 'true' : undefined);
