"""A loaded model, and the registry that loads each one once."""

import logging
import threading
from collections import OrderedDict, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from udserve.analysis.analyser import Analyser
from udserve.analysis.features import Lexicon
from udserve.analysis.subwords import Subwords
from udserve.runtime.catalogue import not_built
from udserve.runtime.devices import CPU, Device
from udserve.runtime.manifest import TOKENIZER, VOCABULARIES, Manifest, Vocabularies, verify
from udserve.runtime.networks import Network
from udserve.segmentation.segmenter import Segmenter

logger = logging.getLogger("udserve")
_MEMORY_FOR_BATCHES, _MEMORY_PER_FILE_BYTE = 20_000_000, 1.5


@dataclass(frozen=True)
class Model:
    segmenter: Segmenter
    analyser: Analyser
    memory: int  # an estimate, in bytes

    @classmethod
    def load(cls, folder: Path, device: Device = CPU) -> Self:
        manifest = Manifest.read(folder)
        if (built := manifest.built_files(folder)) is None:
            raise not_built(folder.name)
        files = manifest.checksums | built
        verify(folder, files)
        vocabularies = Vocabularies.model_validate_json((folder / VOCABULARIES).read_bytes())
        subwords = None
        if TOKENIZER in files:
            from tokenizers import Tokenizer

            subwords = Subwords(Tokenizer.from_file(str(folder / TOKENIZER)))
        splitter, parser = Network(folder, "segmenter", device), Network(folder, "parser", device)
        segmenter = Segmenter(
            splitter,
            Lexicon(vocabularies.segmenter_words, vocabularies.segmenter_buckets),
            vocabularies.character_buckets,
            vocabularies.stride,
            vocabularies.spaces_in_words,
            vocabularies.expansions,
            subwords if splitter.reads_pieces else None,
        )
        analyser = Analyser(
            parser,
            Network(folder, "labeller", device),
            Lexicon(vocabularies.parser_words, vocabularies.parser_buckets),
            vocabularies.labels,
            vocabularies.root_label,
            vocabularies.lemmas,
            subwords if parser.reads_pieces else None,
        )
        size = sum((folder / name).stat().st_size for name in files)
        return cls(segmenter, analyser, _MEMORY_FOR_BATCHES + int(_MEMORY_PER_FILE_BYTE * size))


class Registry:
    """Thread-safe. Past the budget, it lets go of the models that were used longest ago."""

    def __init__(self, device: Device, memory_budget: int) -> None:
        self._device, self._memory_budget = device, memory_budget
        self._models: OrderedDict[Path, Model] = OrderedDict()
        self._lock = threading.Lock()
        self._loading: dict[Path, threading.Lock] = defaultdict(threading.Lock)

    def get(self, folder: Path) -> Model:
        with self._lock:
            loading = self._loading[folder]
        with loading:
            if (model := self._models.get(folder)) is None:
                model = Model.load(folder, self._device)
                logger.info("loaded %s on %s", folder.name, self._device)
            with self._lock:
                self._models[folder] = model
                self._models.move_to_end(folder)
                while len(self._models) > 1 and self._memory() > self._memory_budget:
                    # A batch that is still running keeps its model alive until it ends.
                    logger.info("unloaded %s", self._models.popitem(last=False)[0].name)
        return model

    def loaded(self) -> list[str]:
        with self._lock:
            return [folder.name for folder in self._models]

    def _memory(self) -> int:
        return sum(model.memory for model in self._models.values())
