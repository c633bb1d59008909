// Requests to the server. Addresses are relative, so each carries the token that is in the page's own.

export class ApiError extends Error {
  /** `status` is 0 if the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** Sent with every request: which tracking of the batch the page's ids belong to. */
export const session = { run_id: "" };

export async function request(name, query = {}, options = {}) {
  const address = `api/${name}?${new URLSearchParams({ ...query, run_id: session.run_id })}`;
  const response = await fetch(address, options).catch(() => {
    throw new ApiError("biopitch review does not answer. Is it still running?", 0);
  });
  if (response.ok) return response;
  const isOurs = response.headers.get("Content-Type") === "application/json";
  throw new ApiError(isOurs ? (await response.json()).error : await response.text(), response.status);
}

export const get = async (name, query) => (await request(name, query)).json();

export async function post(name, body, query) {
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(name, query, options)).json();
}
