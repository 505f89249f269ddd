// Runs oidc-provider on loopback, and prints its issuer. A POST to /control sets its people and its fault, or rotates its key.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json, text } from "node:stream/consumers";

const tools = createRequire(new URL("../../../../tools/", import.meta.url));
const { Provider } = await import(tools.resolve("oidc-provider"));
const { SignJWT, UnsecuredJWT, decodeJwt } = await import(tools.resolve("jose"));

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

const newKey = () => ({ kid: randomUUID(), secret: generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey });
const settings = { redirect: "", fault: "", people: {} };
let key = newKey();
let provider;

/** @param {object} claims */
const sign = (claims, secret = key.secret) => new SignJWT(claims).setProtectedHeader({ alg: "RS256", kid: key.kid }).sign(secret);

/** What each fault makes of the claims of a good ID token. @type {Record<string, (claims: object) => Promise<string> | string>} */
const tokenFaults = {
  resigned: sign,
  audience: (claims) => sign({ ...claims, aud: "another-client" }),
  party: (claims) => sign({ ...claims, aud: ["belfry", "another-client"], azp: "another-client" }),
  issuer: (claims) => sign({ ...claims, iss: `${issuer}/other` }),
  expiry: (claims) => sign({ ...claims, exp: claims.iat - 3600 }),
  subject: (claims) => sign({ ...claims, sub: "not-the-user-info's" }),
  signature: (claims) => sign(claims, newKey().secret),
  unsigned: (claims) => new UnsecuredJWT(claims).encode(),
};

function build() {
  provider = new Provider(issuer, {
    clients: [{ client_id: "belfry", client_secret: "hush", redirect_uris: [settings.redirect] }],
    jwks: { keys: [{ ...key.secret.export({ format: "jwk" }), kid: key.kid }] },
    cookies: { keys: ["for tests"] },
    pkce: { required: () => true },
    claims: { profile: ["preferred_username"], email: ["email", "email_verified"], groups: ["groups"] },
    // The library's own pages load fonts from the internet.
    features: { devInteractions: { enabled: false } },
    renderError: (ctx, error) => void (ctx.body = error),
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...settings.people[sub] }) }),
  });
  provider.use(async (ctx, next) => {
    await next();
    if (ctx.body?.id_token && settings.fault in tokenFaults) ctx.body.id_token = await tokenFaults[settings.fault](decodeJwt(ctx.body.id_token));
  });
}

/** Asks who is there, and takes their word for it. @type {import("node:http").RequestListener} */
async function interact(request, response) {
  if (request.method === "GET") {
    return void response.setHeader("Content-Type", "text/html").end('<link rel="icon" href="data:,"><form method="post"><input name="login"><button>Log in</button></form>');
  }
  const accountId = new URLSearchParams(await text(request)).get("login");
  if (!accountId) return provider.interactionFinished(request, response, { error: "access_denied" });
  const grant = new provider.Grant({ accountId, clientId: "belfry" });
  grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

server.on("request", async (request, response) => {
  const url = new URL(request.url, issuer);
  if (url.pathname === "/control") {
    const { rotate, ...changes } = await json(request);
    Object.assign(settings, changes);
    if (rotate) key = newKey();
    if (rotate || !provider) build();
    return void response.end();
  }
  if (url.pathname.startsWith("/interaction/")) return interact(request, response);
  // A fault with the name of a parameter gives the provider another sign-in's value of it.
  if (url.pathname === "/auth" && url.searchParams.has(settings.fault)) {
    url.searchParams.set(settings.fault, "A".repeat(43));
    request.url = url.pathname + url.search;
  }
  await provider.callback()(request, response);
});

console.log(issuer);
process.stdin.resume().on("end", () => process.exit());
