// Our gateway, in a process of its own as LiteLLM's is. Its arguments are the provider's URL and a folder.
import { startGateway } from "../../streams.ts";

const [url, dir] = process.argv.slice(2);
const { modelAt, open } = await startGateway(dir);
const session = open(await modelAt("scripted", url));
process.send?.({ origin: session.origin, token: session.token });
process.once("message", async () => process.send?.((await session.close()).metered));
