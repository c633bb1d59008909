// Build the page's elements. Strings always become text nodes, so a user's text is never read as markup.

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function byIdAs(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`index.html has no ${kind.name} #${id}`);
}

export const byId = (/** @type {string} */ id) => byIdAs(id, HTMLElement);
export const menuById = (/** @type {string} */ id) => byIdAs(id, HTMLSelectElement);
export const inputById = (/** @type {string} */ id) => byIdAs(id, HTMLInputElement);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/**
 * Fill a menu, and keep its choice if that is still among the options.
 * @param {HTMLSelectElement} select
 * @param {string[][]} pairs Of value and label.
 */
export function setOptions(select, pairs) {
  const chosen = select.value;
  select.replaceChildren();
  for (const [value, label] of pairs) select.append(new Option(label, value, false, value === chosen));
}

/**
 * Size a canvas to its place on the screen. Returns a blank context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshContext(canvas) {
  const scale = window.devicePixelRatio;
  canvas.width = Math.round(canvas.clientWidth * scale);
  canvas.height = Math.round(canvas.clientHeight * scale);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(scale, scale);
  context.font = "12px system-ui, sans-serif";
  return context;
}

/**
 * A function that calls `action` once it has itself not been called for a while.
 * @param {number} milliseconds
 * @param {() => unknown} action
 */
export function afterPause(milliseconds, action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
