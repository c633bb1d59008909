// Build the page's elements. Strings always become text nodes, so a user's text is never read as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Fill a menu with [value, label] pairs, and keep its choice if that is still among them. */
export function setOptions(select, pairs) {
  const chosen = select.value;
  select.replaceChildren();
  for (const [value, label] of pairs) select.append(new Option(label, value, false, value === chosen));
}

/** Size a canvas to its place on the screen. Returns a blank context that counts in CSS pixels. */
export function freshContext(canvas) {
  const scale = window.devicePixelRatio;
  canvas.width = Math.round(canvas.clientWidth * scale);
  canvas.height = Math.round(canvas.clientHeight * scale);
  const context = canvas.getContext("2d");
  context.scale(scale, scale);
  context.font = "12px system-ui, sans-serif";
  return context;
}

/** A function that calls `action` once it has itself not been called for a while. */
export function afterPause(milliseconds, action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
