// Requests to the worker. A failure's message is one line that can be shown.

const PATIENCE_MS = 30_000;

export const setToken = (token) => sessionStorage.setItem("token", token);
export const hasToken = () => sessionStorage.getItem("token") !== null;

export async function ask(path, body) {
  const options = { headers: {}, signal: AbortSignal.timeout(PATIENCE_MS) };
  if (body) Object.assign(options, { method: "POST", body: JSON.stringify(body) });
  if (hasToken()) {
    const bytes = new TextEncoder().encode(sessionStorage.getItem("token"));
    options.headers.Authorization = `Bearer ${String.fromCharCode(...bytes)}`;
  }
  let response, answer;
  try {
    response = await fetch(`api/${path}`, options);
    answer = await response.json();
  } catch {
    throw new Error("The worker does not answer.");
  }
  if (!response.ok) throw Object.assign(new Error(answer.error), { status: response.status });
  return answer;
}

// Makes a function that asks and shows the outcome, unless it has been called again meanwhile.
export function newestOnly(request, show, showFault) {
  let newest = 0;
  return async (input) => {
    const mine = ++newest;
    try {
      const answer = await request(input);
      if (mine === newest) show(answer, input);
    } catch (fault) {
      if (mine === newest) showFault(fault);
    }
  };
}
