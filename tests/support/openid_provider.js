// Configures oidc-provider, a certified OpenID provider. Its form takes any login and password.
const [library, port, ...sites] = Deno.args;
const { default: Provider } = await import(`file://${library}`);

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{
    client_id: "booth",
    client_secret: "not-a-secret",
    redirect_uris: sites.map((site) => `${site}auth/callback`),
    post_logout_redirect_uris: sites.map((site) => `${site}auth/signed-out`),
  }],
  pkce: { required: () => true },
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  findAccount: (_, email) => ({
    accountId: email,
    claims: () => ({ sub: email, email, email_verified: true, name: email.split("@")[0].toUpperCase() }),
  }),
});
provider.use((context, next) => {
  // Its pages would fetch a font from the internet.
  context.set("Content-Security-Policy", "style-src 'unsafe-inline'");
  return next();
});
provider.listen(Number(port), "127.0.0.1", () => console.log("Listening"));
