// node deepl.js URL KEY: uses deepl-node as its README does, and prints what came back.

import { readFileSync } from "node:fs";

import { DeepLClient, GlossaryEntries } from "deepl-node";

const [serverUrl, key] = process.argv.slice(2);
if (!serverUrl) throw new Error("give the server's URL: the client's default is a public host");
const client = new DeepLClient(key, { serverUrl });

const sentence = "The house is wonderful.";
const xml = `<a><b>${sentence}</b><x>${sentence}</x><y>${sentence}</y></a>`;
const xmlOptions = { tagHandling: "xml", ignoreTags: ["x", "y"], preserveFormatting: true };
const failure = (call) => call.catch((error) => `${error.constructor.name}: ${error.message}`);

const terms = (entries) => new GlossaryEntries({ entries });
const dictionary = (targetLangCode, entries) => ({
  sourceLangCode: "en",
  targetLangCode,
  entries: terms(entries),
});

async function firstGlossaries() {
  const glossary = await client.createGlossary("v2", "en", "de", terms({ house: "Palais", "=a": '"b"' }));
  const { text } = await client.translateText(sentence, "en", "de", { glossary, context: "For sale." });
  const entries = (await client.getGlossaryEntries(glossary)).entries();
  await client.deleteGlossary(glossary);
  return { text, entries, gone: await failure(client.getGlossary(glossary.glossaryId)) };
}

async function documentWithGlossary() {
  const dictionaries = [dictionary("de", { house: "Hof" }), dictionary("fr", { house: "villa" })];
  const glossary = await client.createMultilingualGlossary("v3", dictionaries);
  await client.replaceMultilingualGlossaryDictionary(glossary, dictionary("de", { house: "Palais" }));
  await client.updateMultilingualGlossaryDictionary(glossary, dictionary("de", { cat: "Katze" }));
  await client.deleteMultilingualGlossaryDictionary(glossary, "en", "fr");
  const { dictionaries: left } = await client.updateMultilingualGlossaryName(glossary, "renamed");
  const { entries } = await client.getMultilingualGlossaryDictionaryEntries(glossary, "en", "de");
  const output = "translated.md";
  const options = { filename: "a.md", glossary };
  await client.translateDocument(Buffer.from(`# ${sentence}\n`), output, "en", "de", options);
  await client.deleteMultilingualGlossary(glossary);
  return { text: readFileSync(output, "utf8"), entries: entries.entries(), left };
}

const results = {
  glossary: await firstGlossaries(),
  document: await documentWithGlossary(),
  pairs: (await client.getGlossaryLanguagePairs()).map((pair) => pair.targetLang),
  list: await client.translateText([sentence, "Das ist schon Deutsch."], null, "de"),
  xml: (await client.translateText(xml, "en", "de", xmlOptions)).text,
  targets: (await client.getTargetLanguages()).map((language) => language.code),
  limitReached: (await client.getUsage()).anyLimitReached(),
  refused: await failure(client.translateText(sentence, "en", "de", { formality: "more" })),
  wrongKey: await failure(new DeepLClient("wrong", { serverUrl }).getUsage()),
};
console.log(JSON.stringify(results));
