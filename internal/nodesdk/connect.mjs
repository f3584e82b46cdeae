import { CogniteClient } from "@cognite/sdk";

// connect returns a client that has logged in at baseUrl/token, with
// CDF_CLIENT_ID and CDF_CLIENT_SECRET where they are set.
export async function connect(baseUrl, project) {
  async function oidcTokenProvider() {
    const response = await fetch(`${baseUrl}/token`, {
      method: "POST",
      body: new URLSearchParams({
        grant_type: "client_credentials",
        client_id: process.env.CDF_CLIENT_ID || "any",
        client_secret: process.env.CDF_CLIENT_SECRET || "any",
        scope: `${baseUrl}/.default`,
      }),
    });
    if (!response.ok) throw new Error(`get a token: ${response.status} ${await response.text()}`);
    return (await response.json()).access_token;
  }
  const client = new CogniteClient({ appId: "tagsync-nodesdk", project, baseUrl, oidcTokenProvider });
  await client.authenticate();
  return client;
}
