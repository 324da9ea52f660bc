"""What the names of rows and columns say about their contents."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hdasym.common.errors import InputError


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_SAMPLE = "sample|patient|subject|specimen|individual|participant|case|obs|observation|array|donor"
_FEATURE = "gene|probe|probe.?set|feature|transcript|protein|symbol|entrez|ensembl|variable|otu"
_NAME = "([ ._-]?(gene|symbol|name|id|no|nr|number|code))*s?[.]?"

SAMPLE_TITLE = _words(f"({_SAMPLE}){_NAME}")
FEATURE_TITLE = _words(f"({_FEATURE}){_NAME}|id_ref")
NAME_TITLE = _words(
    rf"{SAMPLE_TITLE.pattern}|{FEATURE_TITLE.pattern}|(row[ ._]?)?names?|row|index|no\.?|nr\.?|#"
    r"|unnamed: 0(\.\d)?|\.\.\.1|barcode|accession|(.*[ ._-])?id|.*(?-i:[a-z]I[Dd])"
)
LABEL_TITLE = _words(
    r"(true[ ._]?)?(label|class|cluster|group|target|(sub)?type|diagnosis|condition|batch)(e?s)?"
)
SUMMARY_TITLE = _words(r"(grand )?(totals?|sum|mean|average):?")
# Numbers that describe a gene, as featureCounts, DESeq2 and others put beside the samples.
GENE_FACT_TITLE = _words(
    r"((gene|transcript|exon|eff(ective)?)[ ._]?)?(start|end|stop|length|width)|chr(omosome)?"
    r"|strand|.*gc[ ._]?(content|percent|pct|%)|base.?mean|aveexpr|log.?(fc|fold.?change|cpm)|lfcse"
    rf"|stat|(adj.)?[pq].?val(ue)?|p.?adj|fdr|score|(unique.)?peptides|{SUMMARY_TITLE.pattern}"
)

SAMPLE_NAME = _words(rf"({_SAMPLE}|s|gsm|srr|err)[ ._-]?\d+|tcga[.-].*")
FEATURE_NAME = _words(
    rf"({_FEATURE})[ ._-]?\d+|ens[a-z]*\d{{6,}}.*|.*_at|ilmn_\d+|cg\d{{8}}|[nx]m_\d+.*"
)


def refuse_annotations(data: Any, label: object = None) -> None:
    """Refuse a DataFrame with a column that the reader would set aside by its title.

    `label` is the title of a column known to hold labels. An array has no titles, and passes.
    """
    found = [
        title
        for title in getattr(data, "columns", ())
        if (label is not None and title == label)
        or (names_or_labels(str(title).strip()) and not _has_fractions(data[title]))
    ]
    if found:
        raise InputError(
            f"the DataFrame seems to hold names or labels, not measurements, in {listing(found)}. "
            f"Pass frame.drop(columns={found!r}), or frame.to_numpy() to use every column."
        )


def names_or_labels(title: str) -> bool:
    """Whether a title, such as "id" or "class", suggests that its column is no measurement."""
    return bool(NAME_TITLE.fullmatch(title) or LABEL_TITLE.fullmatch(title))


def _has_fractions(column: Any) -> bool:
    try:
        values = np.asarray(column, dtype=float)
    except TypeError, ValueError:
        return False
    return bool((np.floor(values) < values).any())


def mostly(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    """Whether most of `names`, going by at most 200 of them, match the pattern."""
    some = names[:: len(names) // 200 + 1]
    return 2 * sum(bool(pattern.fullmatch(name)) for name in some) > len(some)


def matches(name: str, names: Sequence[str]) -> NDArray[np.bool_]:
    """Which of `names` are `name`; if none is, which are so in another letter case."""
    stripped = [other.strip() for other in names]
    if name.strip() in stripped:
        return np.array([other == name.strip() for other in stripped])
    return np.array([other.casefold() == name.strip().casefold() for other in stripped], bool)


def find(name: str, names: Sequence[str]) -> int | None:
    """The place of the one match of `name`, if there is any."""
    places = np.flatnonzero(matches(name, names))
    if len(places) > 1:
        raise InputError(f"{len(places)} columns or rows are named {name!r}. Rename them.")
    return int(places[0]) if len(places) else None


def listing(names: Sequence[object], most: int = 5) -> str:
    """The first few names, quoted."""
    shown = ", ".join(repr(str(name)[:60]) for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    """Such as "1 sample" or "2,000 samples"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
