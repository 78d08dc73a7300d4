// A board that was started with --write puts a token in its URL. The page keeps it for this tab only.

let token = '';

// takeToken moves the token out of the URL, so that links can be shared, and reports whether there was one.
function takeToken() {
  const {token: given, ...rest} = routeOf(location.hash);
  if (given) history.replaceState(null, '', hashOf(rest));
  token = given || token;
  try {
    token ||= sessionStorage.getItem('token');
    if (given) sessionStorage.setItem('token', given);
  } catch {
    // Without storage, the token lasts until the page is loaded again.
  }
  return Boolean(given);
}

const authorization = () => (token ? {Authorization: `Bearer ${encodeURIComponent(token)}`} : {});
