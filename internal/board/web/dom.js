// Views describe elements with h, and patch changes the page to match. Elements that stay are kept, and with them
// focus, scroll position and selected text. Strings only ever become text nodes and attribute values.

// h describes an element such as 'li.card'. Props are attributes, listeners (onclick), and a key among its siblings.
function h(selector, props, ...children) {
  if (props?.constructor !== Object || props.tag) [props, children] = [{}, [props, ...children]];
  const [tag, ...classes] = selector.split('.');
  if (classes.length) props.class = [...classes, props.class].filter(Boolean).join(' ');
  return {tag, props, children};
}

const $ = selector => document.querySelector(selector);
const isShown = child => child !== undefined && child !== null && child !== false && child !== '';

// legible leaves out control codes and the marks that reorder text, as the terminal views do.
const legible = text => String(text).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, '');

function patch(parent, children) {
  // Unkeyed children are known by their tag and first class, so that a sibling that comes or goes does not shift them.
  const counts = new Map();
  const wanted = children.flat(Infinity).filter(isShown).map(child => {
    const kind = child.tag ? `${child.tag} ${child.props.key ?? child.props.class?.split(' ')[0]}` : '';
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return [`${counts.get(kind)} ${kind}`, child];
  });
  const keys = new Set(wanted.map(([key]) => key)), kept = new Map();
  for (const node of [...parent.childNodes]) keys.has(node.key) ? kept.set(node.key, node) : node.remove();

  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = kept.get(key) ?? Object.assign(createNode(parent, child), {key});
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
    if (child.tag) updateElement(node, child);
    else if (node.text !== child) [node.text, node.data] = [child, legible(child)];
  }
}

function createNode(parent, {tag}) {
  if (!tag) return document.createTextNode('');
  const drawn = tag === 'svg' || parent instanceof SVGElement;
  return drawn ? document.createElementNS('http://www.w3.org/2000/svg', tag) : document.createElement(tag);
}

function updateElement(element, {props, children}) {
  const old = element.props ?? {};
  element.props = props;
  for (const name in {...old, ...props}) {
    const value = props[name];
    if (name === 'key' || value === old[name]) continue;
    if (name.startsWith('on')) element[name] = value ?? null;
    else if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? '' : name === 'title' ? legible(value) : value);
  }
  patch(element, children);
  if ('value' in props && element.value !== String(props.value)) element.value = props.value;
}
