
// The address holds all that is shown, and goes along with each question to the server.

const address = () => Object.fromEntries(new URLSearchParams(location.search));
const asQuery = (parts) => new URLSearchParams(Object.entries(parts).filter(([, value]) => value || value === 0));

function go(changes, then = show) {
  history.pushState(null, "", `/?${asQuery({ ...address(), ...changes })}`);
  return then();
}

async function ask(path, parts = {}, method = "GET") {
  const response = await fetch(`/api/${path}?${asQuery({ ...address(), ...parts })}`, { method }).catch(() => {
    throw new Error("sdcfr explore is no longer running. Start it again, and reload this page.");
  });
  if (response.ok) return response.json();
  throw new Error(response.status === 400 ? (await response.json()).error : "That failed. The terminal has the cause.");
}
