"""Settings, read once from SHOWTELL_* variables and passed down."""

import ipaddress
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import AfterValidator, Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

_Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SHOWTELL_", env_ignore_empty=True, frozen=True)

    data_dir: _Location = Field(default_factory=lambda: platformdirs.user_data_path("showtell"))
    model_dir: _Location = Field(default_factory=lambda: platformdirs.user_cache_path("showtell") / "models")
    model_hub: str | None = None
    whisper_model: str | None = None
    whisper_engine: Literal["auto", "onnx", "faster-whisper", "openai-whisper"] = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    ocr_model: _Location | None = None
    api_keys: Annotated[dict[str, SecretStr], NoDecode] = {}
    max_upload_bytes: int = Field(10_000_000_000, gt=0)
    worker_slots: int = Field(1, ge=1)
    worker_timeout_s: float = Field(15, ge=1)
    breaker_reset_s: float = Field(60, gt=0)
    database_url: SecretStr | None = None
    storage_url: SecretStr | None = None
    llm_model: str | None = None
    vision_model: str | None = None

    @field_validator("database_url", "storage_url")
    @classmethod
    def _unsupported(cls, value: object) -> None:
        """Passing over these would put users' data where they do not expect it."""
        if value:
            raise ValueError("this release keeps everything in SHOWTELL_DATA_DIR; unset it")

    @field_validator("api_keys", mode="before")
    @classmethod
    def _pairs(cls, value: object) -> object:
        if not isinstance(value, str):
            return value
        pairs = [[part.strip() for part in pair.split(":", 1)] for pair in value.split(",")]
        if not all(len(pair) == 2 and all(pair) for pair in pairs):
            raise ValueError("write it as name:key,name:key")
        keys = dict(pairs)
        if len(set(keys.values())) < len(pairs):
            raise ValueError("each name and each key may stand only once")
        return keys


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
