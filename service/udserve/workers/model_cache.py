"""The models that a worker holds, each loaded once."""

import logging
import threading
from collections import OrderedDict, defaultdict
from pathlib import Path

from udserve.inference.devices import Device
from udserve.pipeline.model import Model
from udserve.workers.messages import MEMORY_BUDGET

logger = logging.getLogger("udserve")


class ModelCache:
    """Thread-safe. Past the budget, it lets go of the models that were used longest ago."""

    def __init__(self, device: Device, memory_budget: int = MEMORY_BUDGET) -> None:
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

    def has_room(self) -> bool:
        """For one more like those that it holds."""
        with self._lock:
            count = len(self._models)
            return self._memory() * (count + 1) <= self._memory_budget * count

    def _memory(self) -> int:
        return sum(model.memory for model in self._models.values())
