// Text enters the page only as text nodes, never as markup, and the security policy enforces it.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Has a screen reader say something that sighted users see elsewhere. */
export function announce(message) {
  byId("announcer").textContent = message;
}
