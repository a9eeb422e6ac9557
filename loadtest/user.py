"""What every simulated user can do: ask for a translation, and check the reply."""

from locust import FastHttpUser
from texts import Texts

REFUSED = " (429)"  # ends the name under which a refusal is counted

# Pairs of languages differ in length by far less than this.
_LENGTH_RATIO = 3
_LONG_ENOUGH_TO_JUDGE = 40


class TranslationUser(FastHttpUser):
    abstract = True
    network_timeout = 620  # past the server's default deadline, so that it always speaks first

    texts = Texts()
    fields = {"source": "en", "target": "de"}  # noqa: RUF012 - replaced whole, never changed

    def translate(self, name: str, q: str | list[str]) -> tuple[int, int]:
        """Returns the status, which is 0 without a reply, and the seconds of `Retry-After`."""
        body = self.fields | {"q": q}
        with self.client.post("/translate", json=body, name=name, catch_response=True) as reply:
            retry_after = 0
            if reply.status_code == 429:
                # Counted apart, since instant refusals would improve the percentiles.
                reply.request_meta["name"] = name + REFUSED
                retry_after = int(reply.headers.get("retry-after", 0))
                fault = None if retry_after else "429 without Retry-After"
            elif reply.status_code == 200:
                fault = find_fault(q, reply.json().get("translatedText"))
            else:
                fault = f"status {reply.status_code}" if reply.status_code else "no reply"
            if fault:
                reply.failure(fault)
            else:
                reply.success()
        return reply.status_code, retry_after


def find_fault(asked: str | list[str], answered: object) -> str | None:
    """Says what is wrong with a translation, as far as one can without knowing the languages."""
    if isinstance(asked, list):
        if not isinstance(answered, list) or len(answered) != len(asked):
            return "the list came back with another length"
        return next(filter(None, map(find_fault, asked, answered)), None)
    if not isinstance(answered, str) or not answered.strip():
        return "a translation is missing"
    if answered.count("\n") != asked.count("\n"):
        return "line breaks were lost or added"
    if len(asked) >= _LONG_ENOUGH_TO_JUDGE and len(answered) * _LENGTH_RATIO < len(asked):
        return "a translation is far too short"
    # A model may copy one odd sentence, but not a document.
    if "\n" in asked and answered == asked:
        return "a document came back untranslated"
    return None
