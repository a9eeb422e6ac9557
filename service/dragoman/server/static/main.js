// Starts the page once the server has said what it offers, and shows the view that the URL names.

import { Account } from "./account.js";
import { anonymous } from "./api.js";
import { byId } from "./dom.js";
import { learnLanguages } from "./language-names.js";
import { attempt, hideError } from "./notices.js";
import { ReviewsView } from "./review/overview.js";
import { ReviewView } from "./review/view.js";
import { GlossariesView } from "./stored/glossaries.js";
import { MemoriesView } from "./stored/memories.js";
import { TranslateView } from "./translate/view.js";

async function start() {
  const routes = ["languages", "frontend/settings", "formats"];
  const [listed, settings, formats] = await Promise.all(routes.map((path) => anonymous.ask(path)));
  const [languages, account] = [learnLanguages(listed), new Account(settings)];
  // Each has `show`, which is given what follows its name in the URL: #review/ID.
  const views = {
    translate: new TranslateView(account, languages, formats),
    reviews: new ReviewsView(account),
    review: new ReviewView(account, formats),
    glossaries: new GlossariesView(account),
    memories: new MemoriesView(account),
  };
  addEventListener("hashchange", () => navigate(views, account));
  account.watch(() => navigate(views, account));
  await account.identify();
}

function navigate(views, account) {
  const [asked, argument = ""] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(views, asked) ? asked : "translate";
  const isLocked = name !== "translate" && account.lacksKey;
  for (const each of Object.keys(views)) byId(`${each}-view`).hidden = each !== name || isLocked;
  for (const link of byId("views").children) {
    link.ariaCurrent = link.hash.startsWith(`#${name}`) ? "page" : null;
  }
  byId("locked").hidden = !isLocked;
  hideError();
  if (!isLocked) return attempt(() => views[name].show(decodeURIComponent(argument)));
  byId("key").focus();
}

attempt(start);
