// Requests to the server. Addresses are relative, so each carries the token that is in the page's own.

const LONGEST_WAIT_S = 60; // the tracker may need many seconds for a long call on a busy machine

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if the server did not answer.
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Sent with every request: which tracking of the batch the page's ids belong to. */
export const session = { run_id: "" };

/** @typedef {Record<string, string | number>} Query */

/**
 * The whole answer. A server that hangs fails like one that is gone.
 * @param {string} name
 * @param {Query} query
 * @param {RequestInit & { waitS?: number }} options
 */
export async function request(name, query = {}, { waitS = LONGEST_WAIT_S, ...options } = {}) {
  const fields = Object.entries({ ...query, ...session }).map(([field, value]) => [field, String(value)]);
  const signal = AbortSignal.timeout(1000 * waitS);
  const [response, body] = await fetch(`api/${name}?${new URLSearchParams(fields)}`, { ...options, signal })
    .then(async (answer) => /** @type {const} */ ([answer, await answer.blob()]))
    .catch(() => {
      const fault = signal.aborted ? `has not answered for ${waitS} s` : "does not answer";
      throw new ApiError(`biopitch review ${fault}. Is it still running?`, 0);
    });
  if (response.ok) return { body, headers: response.headers };
  const text = await body.text();
  throw new ApiError(body.type === "application/json" ? JSON.parse(text).error : text, response.status);
}

/**
 * @param {string} name
 * @param {Query} [query]
 * @param {number} [waitS]
 */
export async function get(name, query, waitS) {
  return JSON.parse(await (await request(name, query, { waitS })).body.text());
}

/**
 * @param {string} name
 * @param {object} fields
 * @param {Query} [query]
 */
export async function post(name, fields, query) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) };
  return JSON.parse(await (await request(name, query, options)).body.text());
}
