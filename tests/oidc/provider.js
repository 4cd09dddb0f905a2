// An OpenID-certified provider on loopback: node provider.js PORT REDIRECT_URI PEOPLE.json
// Its sign-in page takes a subject and no password. That file has each subject's claims, and is read each time.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import Provider from "oidc-provider";

const [port, redirect, people] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "truemark", client_secret: "for-truemark", redirect_uris: [redirect] }],
  claims: { email: ["email", "email_verified"], profile: ["preferred_username", "groups"] },
  cookies: { keys: ["for-cookies"] },
  features: { devInteractions: { enabled: false } },
  pkce: { required: () => true },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...JSON.parse(readFileSync(people))[sub] }) }),
});
const protocol = provider.callback();

async function signIn(request, response) {
  const accountId = new URL(request.url, provider.issuer).searchParams.get("subject");
  if (!accountId) {
    response.setHeader("Content-Type", "text/html");
    return response.end('<form><input name="subject" aria-label="Subject"><button>Continue</button></form>');
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  return provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

createServer((request, response) => (request.url.startsWith("/interaction/") ? signIn : protocol)(request, response))
  .listen(port, "127.0.0.1");
