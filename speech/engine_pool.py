"""Chooses the most accurate engine for a language, and holds the engines that are loaded."""

from dataclasses import replace

from domain.errors import Outage
from domain.protocols import Progress
from domain.report import Notice
from inference.cache import ModelCache
from speech.engines.endpoint import EndpointEngine
from speech.loading import EngineConfig, LoadedEngine, large_config, load_engine, whisper_configs
from speech.settings import SpeechSettings


class EnginePool:
    """Keeps the Whisper of the quick mode loaded, and the larger models only until `release`."""

    def __init__(self, settings: SpeechSettings, cache: ModelCache, progress: Progress) -> None:
        self._settings = settings
        self._cache = cache
        self._progress = progress
        self._whisper: LoadedEngine | None = None
        self._endpoint: LoadedEngine | None = None
        self._large: dict[EngineConfig, LoadedEngine] = {}

    def whisper(self) -> LoadedEngine:
        """Return the Whisper model that the settings name, or the default one of the quick mode."""
        if self._whisper is None:
            self._whisper = load_engine(whisper_configs(self._settings), self._cache, self._progress)
        return self._whisper

    def most_accurate(self, language: str) -> LoadedEngine:
        """Return the full mode's engine for a language. If its model cannot be had, Whisper stands in and warns."""
        if endpoint := self._settings.endpoint:
            if self._endpoint is None:
                self._endpoint = LoadedEngine(EndpointEngine(endpoint), f"endpoint ({endpoint.model})", warnings=[])
            return self._endpoint
        config = self._large_config(language)
        if config is None:
            return self.whisper()
        if config not in self._large:
            self._large[config] = self._load_or_fall_back(config)
        return self._large[config]

    def needs_loading(self, language: str) -> bool:
        """Return whether `most_accurate` would first have to load a model, and perhaps to download it."""
        config = self._large_config(language)
        return config is not None and config not in self._large

    def release(self) -> None:
        """Free the larger models, whose memory the writer needs. One that could not be had is tried again next time."""
        self._large.clear()

    def _large_config(self, language: str) -> EngineConfig | None:
        return large_config(self._settings, language, whisper_is_on_gpu=self.whisper().is_on_gpu)

    def _load_or_fall_back(self, config: EngineConfig) -> LoadedEngine:
        whisper = self.whisper()
        try:
            return load_engine([config], self._cache, self._progress)
        except Outage as outage:
            message = f"Whisper transcribed in place of {config.model}, and makes more errors. {outage}"
            warning = Notice(code="speech_model_unavailable", message=message)
            return replace(whisper, warnings=[*whisper.warnings, warning])
