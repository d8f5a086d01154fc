"""The ways to name a model, and what to say of a name that is none."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from udserve.errors import UnknownModelError
from udserve.store.index import shipped_by_name

_RELEASE = re.compile(r"-ud(?:-\d+\.\d+(?:-\d{6})?)?$")
_LANGUAGE_TAG = re.compile(r"([a-zA-Z]{2,3})(?:-[a-zA-Z]{4})?(?:-[a-zA-Z]{2}|-\d{3}|_[A-Z]{2})?")
_MOST_LISTED = 8


def look_up[Model](models: Mapping[str, Model], name: str) -> Model | None:
    if model := models.get(name) or models.get(_RELEASE.sub("", name)):
        return model
    tag = _LANGUAGE_TAG.fullmatch(name)  # such as pt-BR or zh-Hans
    return models.get(tag[1].lower()) if tag else None


def not_installed(name: str) -> UnknownModelError:
    return UnknownModelError(f"model {name} is not installed; run `udserve install {name}`")


def unknown_model(name: str, installed: Sequence[str]) -> UnknownModelError:
    shipped, name = shipped_by_name(), name[:80]
    if own := look_up(shipped, name):
        return not_installed(own.name)
    if own := shipped.get(re.split("[-_]", name)[0].lower()):
        ours = own.name + "-large" * name.endswith("-large")
        advice = f"udserve's model for {own.language_name} is {ours}"
        advice += f"; run `udserve install {ours}`" * (ours not in installed)
    else:
        likely = dict.fromkeys([*get_close_matches(name, installed), *installed])
        listed = [each for each in likely if each != "mul"]
        more = ", ..." * (len(listed) > _MOST_LISTED)
        advice = (
            f"known models: {', '.join(listed[:_MOST_LISTED])}{more}. `udserve models` lists all. "
            "For a language that has none, there is mul-large"
        )
    return UnknownModelError(f"unknown model {name!r}; {advice}")
