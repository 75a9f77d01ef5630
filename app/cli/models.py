"""`showtell models download`: fetches and prepares the models that the settings call for."""

import typer

from app.cli.progress import progress_bar
from app.language_models import BUILT_IN
from app.library.models import answer_recipes
from app.settings import Role, Settings
from inference.cache import ModelCache
from inference.embeddings import embedding_recipe
from inference.entailment import entailment_recipe
from inference.llm.writer_weights import writer_name, writer_weights
from speech.engines.registry import model_recipe
from speech.loading import engine_configs


def needs_built_in_writer(settings: Settings) -> bool:
    """Return whether the built-in writer is used: no endpoint writes the notes or the answers, or a role names it."""
    roles: list[Role] = ["synthesizer", "librarian"]
    names = [settings.llm_agent_models.get(role, settings.llm_model) or BUILT_IN for role in roles]
    names += [*settings.llm_agent_models.values(), *settings.judge_models]
    return settings.mode == "full" and BUILT_IN in names


def download_models(settings: Settings, english_only: bool) -> None:
    """Make each model ready, the largest last, and print where it is."""
    cache = ModelCache(settings.model_dir, settings.model_hub)
    languages = ["en"] if english_only else ["en", "other"]
    choices = engine_configs(settings.whisper_engine, settings.whisper_model, settings.device)
    recipes = [model_recipe(choice.engine, choice.model) for choice in choices]
    recipes += [embedding_recipe(language) for language in languages]
    recipes += answer_recipes(english_only)
    if settings.mode == "full":
        recipes += [entailment_recipe(language, settings.entailment_model) for language in languages]
    for recipe in recipes:
        with progress_bar(str(recipe.source), determinate=False) as progress:
            folder = cache.get(recipe, progress)
        typer.echo(f"{recipe.source} is ready in {folder}")
    if needs_built_in_writer(settings):
        name = writer_name(settings.writer_model)
        with progress_bar(name, determinate=False) as progress:
            weights = writer_weights(settings.writer_model, cache, progress)
        typer.echo(f"{name} is ready in {weights.parent}")
