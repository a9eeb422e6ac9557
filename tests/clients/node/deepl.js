// node deepl.js URL KEY: uses deepl-node as its README does, and prints what came back.

import { DeepLClient } from "deepl-node";

const [serverUrl, key] = process.argv.slice(2);
if (!serverUrl) throw new Error("give the server's URL: the client's default is a public host");
const client = new DeepLClient(key, { serverUrl });

const sentence = "The house is wonderful.";
const xml = `<a><b>${sentence}</b><x>${sentence}</x><y>${sentence}</y></a>`;
const xmlOptions = { tagHandling: "xml", ignoreTags: ["x", "y"], preserveFormatting: true };
const failure = (call) => call.catch((error) => `${error.constructor.name}: ${error.message}`);

const results = {
  list: await client.translateText([sentence, "Das ist schon Deutsch."], null, "de"),
  xml: (await client.translateText(xml, "en", "de", xmlOptions)).text,
  targets: (await client.getTargetLanguages()).map((language) => language.code),
  limitReached: (await client.getUsage()).anyLimitReached(),
  refused: await failure(client.translateText(sentence, "en", "de", { context: "For sale." })),
  wrongKey: await failure(new DeepLClient("wrong", { serverUrl }).getUsage()),
};
console.log(JSON.stringify(results));
