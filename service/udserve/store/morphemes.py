"""The morphemes of a language whose lemmas spell them out, as Korean's `가+았+다` does."""

from udserve.store.manifest import Part

MORPHEMES = "morphemes.json"
JOINT, EDGE = "+", ""  # EDGE is the tag before a word and after it


class Morphemes(Part, frozen=True):
    """Costs are negative log-probabilities, in tenths."""

    file = MORPHEMES

    costs: dict[str, dict[str, int]]  # by morpheme and tag
    unknown: dict[str, int]  # by tag, of a morpheme that is not listed
    following: dict[str, dict[str, int]]  # by tag and next tag
    fusions: dict[str, dict[str, int]]  # by what is written and what it stands for: 갔 and 가+았
