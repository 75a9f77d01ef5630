"""Builds the clients of the language and vision models that the settings name."""

from pydantic import SecretStr

from agents.llm.constitution import load_constitution
from app.settings import ROLES, Settings
from graph.llm_runner import LanguageModels
from inference.cache import ModelCache
from inference.entailment import EntailmentLoader
from inference.llm.endpoint import OPENAI_BASE_URL, ChatClient, ChatModel, Endpoint

BUILT_IN = "builtin"  # Where a setting names a model, this name stands for the built-in writer.


def build_language_models(settings: Settings, writer: ChatModel | None = None) -> LanguageModels | None:
    """Return the configured models, or None if there are none. Roles that name the same model share one client.

    The built-in `writer` writes the notes and, in the full mode, the answers, unless the settings name another model.
    """
    names = {role: settings.llm_agent_models.get(role, settings.llm_model) for role in ROLES if role != "judge"}
    names["synthesizer"] = names["synthesizer"] or BUILT_IN
    if settings.mode == "full":
        names["librarian"] = names["librarian"] or BUILT_IN
    judge_names = settings.judge_models or [settings.llm_agent_models.get("judge", names["synthesizer"] or BUILT_IN)]
    clients: dict[str | None, ChatModel] = {BUILT_IN: writer} if writer else {}
    for name in {*names.values(), *judge_names}:
        if name and name != BUILT_IN:
            clients[name] = _text_client(settings, name, settings.llm_api_key)
    vision_client = _vision_client(settings)
    if not clients and not vision_client:
        return None

    # Judging adds minutes on a CPU, so the built-in writer judges its own notes only on request.
    wants_judge = judge_names != [BUILT_IN] if settings.judge is None else settings.judge
    judges = [clients[name] for name in judge_names if name in clients and wants_judge]
    return LanguageModels(
        writers={role: clients[name] for role, name in names.items() if name in clients},
        judges=judges,
        vision_model=vision_client,
        load_entailment=EntailmentLoader(ModelCache(settings.model_dir, settings.model_hub), settings.entailment_model),
        constitution=load_constitution(settings.constitution),
        concurrency=settings.llm_concurrency,
        max_pictures=settings.vision_frames,
        max_revisions=settings.judge_revisions if judges and names["synthesizer"] in clients else None,
    )


def _text_client(settings: Settings, model: str, api_key: SecretStr | None) -> ChatClient:
    return _client(settings, model, settings.llm_base_url or OPENAI_BASE_URL, api_key, settings.llm_api_version)


def _vision_client(settings: Settings) -> ChatClient | None:
    """Return the vision model's client, which uses the text endpoint unless it has an address of its own."""
    model = settings.vision_model
    if not model:
        return None
    if settings.vision_base_url:
        # The text endpoint's key is never sent to another address.
        return _client(settings, model, settings.vision_base_url, settings.vision_api_key, api_version=None)
    return _text_client(settings, model, settings.vision_api_key or settings.llm_api_key)


def _client(
    settings: Settings, model: str, base_url: str, api_key: SecretStr | None, api_version: str | None
) -> ChatClient:
    endpoint = Endpoint(
        model=model,
        base_url=base_url,
        api_key=api_key or SecretStr(""),
        api_version=api_version,
        context_tokens=settings.llm_context_tokens,
        timeout_s=settings.llm_timeout_s,
        price=settings.llm_prices.get(model),
    )
    return ChatClient(endpoint)
