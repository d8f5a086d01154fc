"""The server's settings. Each is also the environment variable `UDSERVE_<NAME>`."""

from pathlib import Path
from typing import Any

from pydantic import ByteSize, Field, PositiveFloat, PositiveInt, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from udserve.errors import InputError
from udserve.options import LONGEST_FOUND_SENTENCE, LONGEST_GIVEN_SENTENCE
from udserve.runtime.devices import DeviceChoice
from udserve.runtime.pool import MEMORY_BUDGET


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="UDSERVE_", env_ignore_empty=True, frozen=True)

    host: str = "127.0.0.1"
    port: int = 8000
    models: Path | None = None
    device: DeviceChoice = "auto"
    workers: PositiveInt | None = None

    max_body: ByteSize = ByteSize(100_000_000)
    max_found_sentence: int = Field(LONGEST_FOUND_SENTENCE, ge=10)
    max_given_sentence: PositiveInt = LONGEST_GIVEN_SENTENCE
    max_waiting_requests: PositiveInt = 512
    max_waiting_bytes: ByteSize = ByteSize(400_000_000)
    memory_budget: ByteSize = ByteSize(MEMORY_BUDGET)
    client_timeout: PositiveFloat = 60  # seconds for which a client may send or read nothing
    keep_alive: PositiveInt = 75  # seconds; load balancers reuse a connection for about 60


def read_settings(**flags: Any) -> Settings:
    try:
        return Settings(**flags)
    except ValidationError as error:
        faults = (
            f"UDSERVE_{str(each['loc'][0]).upper()}: {each['msg']}" for each in error.errors()
        )
        raise InputError("; ".join(faults)) from None
