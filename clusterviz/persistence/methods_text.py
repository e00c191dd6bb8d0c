"""The methods paragraph of a report."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import version

from clusterviz.algorithms.capabilities import get_metric
from clusterviz.algorithms.editing import EditedStep, get_unedited_step
from clusterviz.algorithms.step import Step
from clusterviz.analysis.stability import RESAMPLE_COUNT, compute_resample_size
from clusterviz.core.formatting import format_count, format_list, format_number
from clusterviz.core.parameters import get_parameter_specs
from clusterviz.data.preprocessing.preprocessor import Preprocessor
from clusterviz.numerics.dissimilarity import resolve_metric
from clusterviz.numerics.features import Features
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.run import Run
from clusterviz.workspace.stored_run import StoredStep

_MAX_LISTED_NAMES = 30
_SCALING_SENTENCES = {
    "none": "The variables were not scaled.",
    "standardise": "Numeric variables were standardised to zero mean and unit variance.",
    "robust": "Numeric variables were centred on the median and scaled by the interquartile range.",
    "range": "Numeric variables were scaled to the range from 0 to 1.",
}


def describe_methods(frame: Frame, *, has_tests: bool) -> str:
    """Return how the clusters of `frame` were made and checked. `has_tests` adds the tests."""
    assert frame.run is not None
    assert frame.step is not None
    features = frame.dataset.features
    sentences = [
        *_describe_preparation(frame.dataset),
        _describe_algorithm(frame.run, get_unedited_step(frame.step)),
    ]
    if frame.run.center_moves:
        sentences.append("Centres were moved by hand during the iterations.")
    sentences += list_corrections(frame.step)
    noise_count = len(features) - int(frame.cluster_sizes.sum())
    noise_text = f" and {format_count(noise_count, 'row')} in none" if noise_count else ""
    cluster_count = len(frame.cluster_sizes)
    sentences.append(f"The result has {format_count(cluster_count, 'cluster')}{noise_text}.")
    if features.get_population is not None:
        sentences.append(
            "The rows outside the sample were then assigned to these clusters. All figures "
            "describe the sample."
        )
    if cluster_count > 1:
        sentences.append(
            "Separation was measured by the silhouette width (Rousseeuw, 1987), and stability by "
            f"each cluster's mean Jaccard index with its best match in {RESAMPLE_COUNT} "
            f"subsamples of {compute_resample_size(features):,} rows (Hennig, 2007)."
        )
    if has_tests and cluster_count > 1:
        sentences.append(
            "Variables that were not clustered on were compared between clusters by one-way ANOVA "
            "or Pearson's chi-squared test (with Yates's correction for 2 × 2 tables), and the "
            "p-values were adjusted for the false discovery rate (Benjamini and Hochberg, 1995)."
        )
    return " ".join([*sentences, f"The analysis used clusterviz {version('clusterviz')}."])


def list_corrections(step: Step | None) -> list[str]:
    """Return a sentence for each edit that led to `step`, oldest first."""
    if not isinstance(step, EditedStep):
        return []
    return [*list_corrections(step.previous), step.description]


def _describe_preparation(dataset: Dataset) -> Iterator[str]:
    features = dataset.features.unembedded
    options = dataset.spec.preprocessing
    rows_text = format_count(len(features), "row")
    if len(features) < len(dataset.table):
        rows_text = f"{len(features):,} of the {len(dataset.table):,} rows"
    if features.kind in ("matrix", "graph"):
        source = "a dissimilarity matrix" if features.kind == "matrix" else "a similarity graph"
        yield f"We clustered {rows_text} of {source}."
        return
    names = features.column_names
    yield (
        f"We clustered {rows_text} on {format_count(len(names), 'variable')}: "
        f"{format_list(names, _MAX_LISTED_NAMES)}."
    )
    if options.column_count is not None:
        yield "Numeric variables were selected by their variance."
    if outlier_names := options.drop_outliers:
        yield (
            "Rows more than 3 interquartile ranges beyond a quartile of "
            f"{format_list(outlier_names, _MAX_LISTED_NAMES, 'or')} were excluded."
        )
    if any(dataset.table.get_column(name).missing_count for name in names):
        is_filled = options.missing == "median"
        if features.kind == "mixed":
            outcome = "imputed" if is_filled else "excluded"
            yield f"Missing values were skipped, and any mostly empty rows were {outcome}."
        elif is_filled:
            yield "Missing values were imputed with the median, or the most frequent category."
        else:
            yield "Rows with a missing value were excluded."
    if options.sample is not None and len(features) == options.sample:
        yield "The rows were a random sample."
    yield from _describe_logarithms(features)
    if features.globe is not None:
        surface = "projected onto a plane" if features.globe.is_flat else "taken on a sphere"
        yield f"Latitude and longitude were {surface}, with distances in kilometres."
    if features.kind == "points" and features.globe is None:
        yield _SCALING_SENTENCES[features.scale]
    if features.has_encoded_categories:
        yield "Categorical variables were one-hot encoded, and weighted to count once each."
    if features.basis is not None:
        components_text = format_count(features.feature_count, "principal component")
        yield f"The data were reduced to {components_text}."
    if dataset.features.source is not None:
        yield "The rows were embedded in two dimensions by UMAP (McInnes et al., 2018)."


def _describe_logarithms(features: Features) -> Iterator[str]:
    if not isinstance(features.preprocessor, Preprocessor):
        return
    names_by_shift = defaultdict(list)
    for transform in features.preprocessor.column_transforms:
        if transform.log_shift is not None:
            names_by_shift[transform.log_shift].append(transform.name)
    for shift, names in names_by_shift.items():
        formula = f"log10(x + {shift:g})" if shift else "log10(x)"
        yield f"We applied {formula} to {format_list(names, _MAX_LISTED_NAMES)}."


def _describe_algorithm(run: Run, step: Step) -> str:
    """Name the algorithm and its parameters, with the values that automatic ones took."""
    algorithm, features = run.algorithm, run.dataset.features
    automatic_values: dict[str, object] = {
        "metric": resolve_metric(get_metric(algorithm), features),
        "k": step.cluster_count,
        **algorithm.describe_automatic_choices(features),
    }
    if step.stop_reason and not isinstance(step, StoredStep):
        automatic_values |= vars(algorithm.build_result(step))
    settings = []
    for parameter in get_parameter_specs(type(algorithm)):
        name, metadata = parameter.name, parameter.metadata
        value = vars(algorithm)[name]
        if value in (None, "auto") or name == "k":
            value = automatic_values.get(name, value and metadata.automatic_text)
        if value is None or value is False or not algorithm.is_parameter_active(name):
            continue
        if isinstance(value, float):
            text = format_number(value)
        else:
            text = "given" if isinstance(value, tuple) else str(value).replace("True", "yes")
        settings.append(f"{metadata.label.lower()}: {metadata.choice_labels.get(text, text)}")
    citation = f" ({algorithm.citation})" if algorithm.citation else ""
    return f"The method was {algorithm.title}{citation}, with {'; '.join(settings)}."
