// Asking the library.

export class Refusal extends Error {
  constructor({ error, unknown, suggestions = [], others = [] }) {
    super(error);
    Object.assign(this, { unknown, suggestions, others });
  }
}

export async function ask(question, fields, signal) {
  let response;
  try {
    const headers = { "Content-Type": "application/json" };
    response = await fetch(`api/${question}`, { method: "POST", headers, body: JSON.stringify(fields), signal });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Refusal({ error: "The explorer does not answer. Start wordvane explore again, then try once more." });
  }
  if (response.status >= 500) throw new Refusal({ error: "The explorer failed. Its terminal says why." });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer);
  return answer;
}
