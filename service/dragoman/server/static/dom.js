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

/** A copy of a template's element. */
export const fromTemplate = (id) => byId(id).content.firstElementChild.cloneNode(true);

export function button(label, onClick, properties = {}) {
  return element("button", { type: "button", onclick: onClick, ...properties }, label);
}

export async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // The clipboard API needs HTTPS or localhost, and many private servers have neither.
    const fill = (event) => {
      event.preventDefault();
      event.clipboardData.setData("text/plain", text);
    };
    document.addEventListener("copy", fill);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return isCopied;
  }
}

/** Has a button's label say for a moment that its work is done. */
export function confirmOn(label, message) {
  label.dataset.usual ??= label.textContent;
  label.textContent = message;
  announce(message);
  setTimeout(() => (label.textContent = label.dataset.usual), 1500);
}
