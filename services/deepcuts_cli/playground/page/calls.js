// Calls to the playground's server. A failure is an Error whose message is fit to show.

let retry = false;

// Whether a call has failed, since this was last asked, for a reason that may have passed.
export function takeRetry() {
  const wanted = retry;
  retry = false;
  return wanted;
}

export async function call(name, fields = {}) {
  let response, answer;
  try {
    response = await fetch(`api/${name}`, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(fields),
    });
    answer = await response.json();
  } catch {
    retry = true;
    throw new Error("The playground does not answer. Is it still running in your terminal?");
  }
  retry ||= response.status === 503;
  if (!response.ok) throw new Error(answer.error.replace(/^(?!deepcuts)./, (first) => first.toUpperCase()));
  return answer;
}

// Makes a caller that gives {answer} or {error}, or null if a later call has overtaken this one.
export function latest(name) {
  let newest = 0;
  return async (fields) => {
    const own = ++newest;
    const outcome = await call(name, fields).then((answer) => ({ answer }), (error) => ({ error: error.message }));
    return own === newest ? outcome : null;
  };
}

export function debounced(action, milliseconds = 120) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}
