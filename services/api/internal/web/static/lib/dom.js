/**
 * Makes an element from "tag.class.class". A string among the children is always text.
 * @template {string} Spec
 * @param {Spec} spec
 * @param {...(Child | Attributes)} parts Children, and objects of attributes and `on…` listeners.
 * @returns {Made<Spec>}
 */
export function h(spec, ...parts) {
  const [tag, ...classes] = spec.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  return /** @type {Made<Spec>} */ (build(element, parts));
}

/** @param {string} tag @param {...(Child | Attributes)} parts */
export function svg(tag, ...parts) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), parts);
}

/** Replaces what an element holds. @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren();
  build(element, children);
}

/** @param {Element} element @param {(Child | Attributes)[]} parts */
function build(element, parts) {
  for (const part of parts) {
    if (part === false || part == null || part === "") continue;
    if (Array.isArray(part)) build(element, part);
    else if (part instanceof Node) element.append(part);
    else if (typeof part !== "object") element.append(String(part));
    else {
      for (const [name, value] of Object.entries(part)) {
        if (typeof value === "function") element.addEventListener(name.slice(2), value);
        else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
      }
    }
  }
  return element;
}

const controlsOf = (/** @type {Element} */ node) => /** @type {HTMLElement[]} */ ([...node.querySelectorAll("a, button, input, select, textarea, summary, [tabindex]")]);

/** What stays the same while an item changes. @param {any} item */
const identity = (item) => item?.id ?? item?.name;

/**
 * Returns a function that shows a list in a parent. It redraws only the items that
 * changed, so that a refresh disturbs no selection, open fold or half-typed text.
 * The focus follows its item, and never passes to another, on which the next key would act unseen.
 * @template T
 * @param {Element} parent
 * @param {(item: T) => Element} draw
 * @returns {(items: T[]) => void}
 */
export function keyed(parent, draw) {
  /** @type {Map<string, {item: T, node: Element}>} */
  let shown = new Map();
  return (items) => {
    const focus = document.activeElement;
    const holder = [...shown.values()].find(({ node }) => node.contains(focus));
    /** @type {typeof shown} */
    const next = new Map();
    for (const item of items) {
      let key = JSON.stringify(item);
      while (next.has(key)) key += "+";
      next.set(key, shown.get(key) ?? { item, node: draw(item) });
    }
    for (const [key, { node }] of shown) if (!next.has(key)) node.remove();
    let place = parent.firstElementChild;
    for (const { node } of next.values()) {
      if (node === place) place = node.nextElementSibling;
      else parent.insertBefore(node, place);
    }
    shown = next;
    if (holder && focus !== document.activeElement) {
      const heir = [...next.values()].find(({ item }) => identity(item) === identity(holder.item));
      if (heir) controlsOf(heir.node)[controlsOf(holder.node).findIndex((control) => control === focus)]?.focus({ preventScroll: true });
    }
  };
}
