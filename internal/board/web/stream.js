// Follows the server's stream of changes. It is read with fetch, since an EventSource cannot send the token.

const serverGone =
  'The server is gone, so this may be out of date. The page reconnects when lodestar board is back on this address.';

let stream;
let retry;

function showDisconnection(text) {
  if (text === app.disconnection) return;
  app.disconnection = text;
  render();
}

// readStream returns why the stream ended. Whatever arrives on it means that something changed.
async function readStream(signal) {
  const response = await fetch('api/events', {headers: authorization(), signal});
  if (!response.ok) return response.text();
  const reader = response.body.getReader();
  while (!(await reader.read()).done) {
    showDisconnection('');
    changed();
  }
  return serverGone;
}

// reconnect starts a new stream. A hidden page has none, since a browser allows only six connections to a server.
async function reconnect() {
  stream?.abort();
  clearTimeout(retry);
  if (document.hidden || !source.live) return;
  stream = new AbortController();
  const {signal} = stream;
  const reason = await readStream(signal).catch(() => serverGone);
  if (signal.aborted) return;
  showDisconnection(reason);
  retry = setTimeout(reconnect, 2000);
}
