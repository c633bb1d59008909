// What outlasts a reload of this tab: the filters, the current call, and the calls that were held back.

// The path holds the server's token, so another batch on the same port starts afresh.
const keyOf = (/** @type {string} */ name) => `${window.location.pathname} ${name}`;

/**
 * @param {string} name
 * @param {unknown} value
 */
export const remember = (name, value) => sessionStorage.setItem(keyOf(name), JSON.stringify(value));

/**
 * @template T
 * @param {string} name
 * @param {T} otherwise
 * @returns {T}
 */
export const recall = (name, otherwise) => JSON.parse(sessionStorage.getItem(keyOf(name)) ?? "null") ?? otherwise;
