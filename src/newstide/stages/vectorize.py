"""The vectorize stage: the training window's vocabulary, term counts and any embeddings."""

from pathlib import Path

from newstide.embeddings.hub import embedding_model
from newstide.errors import NewstideError
from newstide.memory import return_freed_memory
from newstide.settings.schema import ModelSettings, TextSettings
from newstide.stages import stage_key
from newstide.stores.artifacts import Artifacts, Facts
from newstide.workspace.automatic import FitPlan, next_model_settings, plan_fit
from newstide.workspace.folder import Workspace
from newstide.workspace.language import languages_of
from newstide.workspace.selection import Selection, training_articles
from newstide.workspace.training import TrainingTexts
from newstide.workspace.vocabulary import learn, write_vocabulary


def vectorize(workspace: Workspace, selection: str) -> str:
    text, model = workspace.settings.text, next_model_settings(workspace)
    return workspace.finish("vectorize", make_vectors(workspace.artifacts, selection, text, model))


def vectors_key(
    selection: Selection, text: TextSettings, model: ModelSettings, plan: FitPlan
) -> str:
    content = selection.facts["content"]
    return stage_key("vectorize", content, text, model.train_from, model.train_to, plan)


def make_vectors(
    artifacts: Artifacts, selection_key: str, text: TextSettings, model: ModelSettings
) -> str:
    """Learn the vocabulary and count its terms. It needs only artifacts, so any worker can."""
    selection = Selection(artifacts, selection_key)
    plan = plan_fit(selection, text, model)

    def write(folder: Path) -> Facts:
        if not plan.articles:
            dates = selection.articles["date"]
            raise NewstideError(
                f"The training window is empty: the articles run from {dates.min()!s} to "
                f"{dates.max()!s}. Change `train_from` or `train_to` under [model]."
            )
        languages = languages_of(selection, text.language)
        embed_model = embedding_model(languages.main) if plan.embeds else None
        training = training_articles(selection.articles, model)
        texts = TrainingTexts(selection, training, selection.repeated_lines, plan.passage_words)
        vocabulary, counts = learn(texts, plan.expected_texts, text, languages)
        return_freed_memory()  # the counts may be copied, to put them in order
        write_vocabulary(folder, vocabulary, selection.repeated_lines)
        facts = {"text": text, "language": languages.main, "expected_texts": plan.expected_texts}
        return facts | {"idf_power": plan.idf_power} | texts.write(folder, counts, embed_model)

    return artifacts.make(vectors_key(selection, text, model, plan), write)
