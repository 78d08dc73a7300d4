// Shows Markdown that the server has rendered. Its HTML never enters the page: it is parsed into a document that runs
// and loads nothing, and only the elements named here are described again, without their attributes.

const markdownTags = new Set(
  'p ul ol li pre code em strong del blockquote hr br table thead tbody tr th td'.split(' '),
);

// This is the one Trusted Types policy that the page may have. Its result only ever goes to the parser.
const parseInert = (() => {
  const policy = window.trustedTypes?.createPolicy('inert', {createHTML: html => html});
  return html => new DOMParser().parseFromString(policy?.createHTML(html) ?? html, 'text/html').body;
})();

function markdownNode(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  const tag = node.localName;
  const children = [...node.childNodes].map(markdownNode);
  const href = tag === 'a' && node.getAttribute('href');
  if (href && /^https?:\/\//i.test(href))
    return h('a', {href, title: href, target: '_blank', rel: 'noreferrer'}, children);
  if (/^h[1-6]$/.test(tag)) return h(tag <= 'h2' ? 'h3' : 'h4', children);
  if (tag === 'ol') return h('ol', {start: node.start}, children);
  return markdownTags.has(tag) ? h(tag, children) : children;
}

const markdown = html => h('div.markdown', markdownNode(parseInert(html)));
