// Calls to the server. Paths are relative, so that the page works under a proxy's prefix.

export function rememberKey(key) {
  sessionStorage.setItem("key", key);
}

/** Post the fields and return the answer. A failure has the server's message and `status`. */
export async function call(path, fields = {}) {
  const all = { ...fields, api_key: sessionStorage.getItem("key") ?? "" };
  const request = { method: "POST" };
  if (fields.file) {
    request.body = new FormData();
    for (const [name, value] of Object.entries(all)) request.body.append(name, value);
  } else {
    request.body = JSON.stringify(all);
    request.headers = { "Content-Type": "application/json" };
  }
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server does not answer. Is anubad serve still running?");
  });
  const answer = await response.json();
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}
