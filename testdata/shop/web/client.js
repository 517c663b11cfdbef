let token;

export async function logIn(credentials) {
  const session = await read(
    fetch("/v1/login", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(credentials),
    }),
  );
  token = session.access_token;
}

export function get(path) {
  return read(fetch(path, { headers: { Authorization: `Bearer ${token}` } }));
}

async function read(request) {
  const response = await request;
  const body = await response.json();
  if (!response.ok) throw new Error(body.detail);
  return body;
}
