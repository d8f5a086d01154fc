"""A loaded model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from udserve.analysis.analyser import Analyser
from udserve.analysis.scoring import Scorer
from udserve.inference.devices import CPU, Device
from udserve.inference.features import FeatureHasher
from udserve.inference.sessions import Session
from udserve.inference.subwords import Subwords
from udserve.segmentation.clitics import CliticSplitter
from udserve.segmentation.multiwords import Expander
from udserve.segmentation.segmenter import Segmenter
from udserve.segmentation.stops import Stops
from udserve.store.abbreviations import ABBREVIATIONS, Abbreviations
from udserve.store.catalogue import not_built
from udserve.store.clitics import CLITICS, Clitics
from udserve.store.grammar import GRAMMAR, Grammar
from udserve.store.lexicon import LEXICON, Lexicon
from udserve.store.manifest import TOKENIZER, Manifest, verify
from udserve.store.morphemes import MORPHEMES, Morphemes
from udserve.store.vocabularies import Vocabularies
from udserve.store.word_list import WORD_LIST, WordList

_MEMORY_FOR_BATCHES, _MEMORY_PER_FILE_BYTE = 20_000_000, 1.5


@dataclass(frozen=True)
class Model:
    folder: Path
    segmenter: Segmenter
    analyser: Analyser
    memory: int  # an estimate, in bytes
    digest: str

    @classmethod
    def load(cls, folder: Path, device: Device = CPU) -> Self:
        manifest = Manifest.read(folder)
        if (built := manifest.built_files(folder)) is None:
            raise not_built(folder.name)
        files = manifest.checksums | built
        verify(folder, files)
        vocabularies = Vocabularies.read(folder)
        subwords = None
        if TOKENIZER in files:
            from tokenizers import Tokenizer

            subwords = Subwords(Tokenizer.from_file(str(folder / TOKENIZER)))
        splitter, parser = Session(folder, "segmenter", device), Session(folder, "parser", device)
        abbreviations = Abbreviations.read(folder) if ABBREVIATIONS in files else None
        lexicon = Lexicon.read(folder) if LEXICON in files else None
        segmenter = Segmenter(
            splitter,
            FeatureHasher(vocabularies.segmenter_words, vocabularies.segmenter_buckets),
            vocabularies.character_buckets,
            vocabularies.stride,
            vocabularies.spaces_in_words,
            Expander(*vocabularies.expansions),
            subwords if splitter.reads_subwords else None,
            vocabularies.splittable,
            Stops(abbreviations, vocabularies.segmenter_words),
            CliticSplitter(Clitics.read(folder), lexicon) if lexicon and CLITICS in files else None,
            WordList.read(folder) if WORD_LIST in files else None,
        )
        scorer = Scorer(
            parser,
            Session(folder, "labeller", device),
            FeatureHasher(vocabularies.parser_words, vocabularies.parser_buckets),
            subwords if parser.reads_subwords else None,
        )
        grammar = Grammar.read(folder) if GRAMMAR in files else None
        morphemes = Morphemes.read(folder) if MORPHEMES in files else None
        analyser = Analyser(scorer, vocabularies, lexicon, grammar, morphemes)
        size = sum((folder / name).stat().st_size for name in files)
        memory = _MEMORY_FOR_BATCHES + int(_MEMORY_PER_FILE_BYTE * size)
        return cls(folder, segmenter, analyser, memory, manifest.digest())
