// The list of reviews that have been begun.

import { ask } from "../dialog.js";
import { byId, fromTemplate } from "../dom.js";
import { nameOfPair } from "../language-names.js";
import { date, number } from "../messages.js";
import { attempt } from "../notices.js";
import { recall, remember } from "../storage.js";
import { forgetEdits } from "./outbox.js";

// A server without keys lists only the reviews whose ids it is given. The 1 is a version.
const KNOWN = "reviews.1";
const MOST_KNOWN = 200;

export function rememberReview(id) {
  remember(KNOWN, [...new Set([id, ...recall(KNOWN, [])])].slice(0, MOST_KNOWN));
}

/** Opens a job's review, which would otherwise expire with the job. */
export async function keepReview(api, id) {
  await api.send("PATCH", `reviews/${id}`, {});
  rememberReview(id);
  location.hash = `review/${id}`;
}

/** Deletes a job's review, unless any tab has opened it. */
export function dropReview(api, id) {
  if (id && !recall(KNOWN, []).includes(id)) api.discard(`reviews/${id}`);
}

export class ReviewsView {
  #account;

  constructor(account) {
    this.#account = account;
  }

  async show() {
    const { reviews } = await this.#account.api.ask("reviews", { ids: recall(KNOWN, []).join() });
    byId("reviews").replaceChildren(...reviews.map((review) => this.#draw(review)));
    byId("no-reviews").hidden = reviews.length > 0;
  }

  #draw({ id, filename, source, target, sentences, approved, expires }) {
    const item = fromTemplate("review-template");
    Object.assign(item.querySelector("a"), { href: `#review/${id}`, textContent: filename });
    item.querySelector(".about").textContent =
      `${nameOfPair(source, target)} · kept until ${date(expires)}`;
    item.querySelector("progress").value = approved / (sentences || 1);
    item.querySelector(".count").textContent =
      `${number(approved)} of ${number(sentences)} approved`;
    item.querySelector("button").onclick = () => {
      const text = "Its corrections go with it. What a memory has taken stays there.";
      ask(
        { title: `Delete the review of ${filename}?`, text, action: "Delete", isDangerous: true },
        async () => {
          await this.#account.api.send("DELETE", `reviews/${id}`);
          forgetEdits(id);
          attempt(() => this.show());
        },
      );
    };
    return item;
  }
}
