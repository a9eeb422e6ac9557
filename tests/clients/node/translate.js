// node translate.js URL KEY: uses translate's LibreTranslate engine, and prints what came back.

import { Translate } from "translate";

const [serverUrl, key] = process.argv.slice(2);
if (!serverUrl) throw new Error("give the server's URL: the client's default is a public host");
const translate = Translate({ engine: "libre", url: `${serverUrl}/translate`, key });

const results = {
  text: await translate("The house is wonderful.", { from: "en", to: "de" }),
  refused: await translate("Good morning!", { to: "ja" }).catch((error) => error.message),
};
console.log(JSON.stringify(results));
