"""The pronouns that a language writes onto its verbs."""

from udserve.store.manifest import Part

CLITICS = "clitics.json"
HOST_ENDING = 2  # letters


class Clitics(Part, frozen=True):
    """All in lower case. A model has these only if it has a lexicon, which knows the verbs."""

    file = CLITICS

    joined: list[str]  # as in `vederti`
    hosts: list[str]  # the endings of the verb forms that take those beyond doubt
    hyphenated: list[str]  # as in `levaram-no` and `peux-tu`, without the first hyphen
    are_tokens: bool  # each hyphenated one is a token, and keeps its hyphen
    sure: list[str] = []  # the joined ones that are no verb's ending, as `ti` is in `porta|ti`
