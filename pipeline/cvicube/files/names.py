"""What the name of a column or row suggests. Its values decide wherever they can."""

import re

_ID = re.compile(
    r"(?i:(.*[\W_])?id|(row|sample|gene|cell|patient|participant|subject|probe|user|record|customer)id)"
    r"|.*[a-z](ID|Id)"
)
_PERSON = r"patient|participant|subject|respondent|individual|donor|customer|student|member"
_NUMBER = r"([\W_]?(names?|number|num|no|nr|code|#)\.?)?"
_PERSON_ID = re.compile(rf"(?i)(id[\W_]?)?({_PERSON}){_NUMBER}")
# These also name measurements (NO is a gas, a grid has rows), so their values must be distinct whole numbers too.
_MAYBE_ID = re.compile(
    r"(?i)unnamed:? [01](\.\d+)?|#|ids|index|idx|obs|name|barcode|(no|nr)\.?|mrn|seqn|[pufi]id|key|code|identifier"
    rf"|id[\W_]\D*|(row|sample|gene|cell|probe|case|record|serial|specimen|accession|account|{_PERSON}){_NUMBER}"
    r"|(animal|mouse|tag|entry|study|trial|order|invoice|ticket|employee|user|household|item)[\W_]?(number|no|nr)\.?"
    r"|.*([\W_]nr\.?|nummer)|(n[°º]|n[uú]m[eé]ro|nr[\W_]).*|(pat|pt|subj|hospital|lab|chart)[\W_]*(number|no)\.?"
)
_AUTOMATIC = re.compile(
    r"(?i)unnamed:? \d+(\.\d+)?|\.\.\.1|x(\.1)?|v1|#|index|idx|obs|line|level_0"
    r"|row([\W_]?(names?|num(ber)?))?|(no|nr)\.?"
)
_MEASUREMENT = re.compile(
    r"(?i)(.*[\W_])?(year|age|time|day|hour|week|month|dose|rank|depth|height|weight|length|size|temp(erature)?"
    r"|position|distance|score|count|price|income|population|t|x|y)s?([\W_].*)?"
)

_LABEL = re.compile(
    r"(?i)(label|cluster|group|target|partition)s?|class(es)?|(ground[\W_]?)?truth|category|species|cultivar|diagnosis"
    r"|outcome|(cell[\W_]?|sub)?type|(y_)?(true|pred)|predicted|prediction|assignment|membership|batch|condition"
)
_MAYBE_LABEL = re.compile(
    r"(?i)((.*[\W_])?(true|pred)?(labels?|cluster(s|ing)?|truth|leiden"
    r"|k[-_]?me(an|doid)s|louvain|ward|[hm]clust|clust|cutree|h?dbscan|gmm|agglomerative|hierarchical|linkage"
    r"|mean_?shift|snn_res)(id|label)?([\W\d_].*)?"
    r"|(true|real|actual|pred(icted)?|target|assigned)[\W_]?(class|group)|class(id|label)?([\W\d_].*)?)"
)
_ABOUT_LABELS = re.compile(r"(?i)size|count|rank|mass|score|dist|prob")
_GROUPING = re.compile(r"(?i).+[\W_](class|group)")
_CLUSTERING_HINT = re.compile(
    r"(?i)(.*[\W_])?(pam|clara|agnes|diana|som|km|hc|cl|em|optics|birch|spectral|average|complete|single|consensus"
    r"|k(?=[\W_]?\d)|res|run|solution|method|segment|community|module)([\W\d_].*)?"
)
_TRAIT = re.compile(r"(?i)(is|has|was)[\W_].*|sex|gender|(fe)?male|smok(er|es|ing)|treated|muta(nt|ted|tion)")

_ASIDE = r"\s*([(\[].*[)\]]|,? ?n ?= ?\d+|(of )?all\b.*)?[\s:*]*"
_SUMMARY = re.compile(
    r"(?i)((grand|sub|column|row|overall)[\W_]?)?(totals?|sums?|means?|average|avg\.?|median|minimum|maximum|variance"
    rf"|st((an)?d(ard)?)?[\W_]*(d?ev(iation)?|err(or)?)\.?|overall){_ASIDE}"
    r"|__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"  # HTSeq's counters
    r"|N_(unmapped|multimapping|noFeature|ambiguous)"  # STAR's
)
# These also name points: SD is a state, and Max a person.
_MAYBE_SUMMARY = re.compile(
    rf"(?i)(s\.?[de]\.?|std|sem|var|min|max|n|count|range|cv ?%?|iqr|mode|all|q[13]|\d\d%){_ASIDE}"
)


def names_ids(name: str) -> bool:
    return bool(_ID.fullmatch(name) or _MAYBE_ID.fullmatch(name)) and not names_labels(name)


def is_id_name(name: str) -> bool:
    """Whether the name alone settles it, as `patient_id` does and `sample` does not."""
    return bool(_ID.fullmatch(name))


def names_people(name: str) -> bool:
    return bool(_PERSON_ID.fullmatch(name))


def is_automatic(name: str) -> bool:
    """Whether a program that numbers the rows it saves would call the column so."""
    return bool(_AUTOMATIC.fullmatch(name))


def names_a_measurement(name: str) -> bool:
    """Whether it names a quantity that may well run in even steps."""
    return bool(_MEASUREMENT.fullmatch(name))


def names_labels(name: str) -> bool:
    return bool(_LABEL.fullmatch(name) or (_MAYBE_LABEL.fullmatch(name) and not _ABOUT_LABELS.search(name)))


def is_label_name(name: str) -> bool:
    """Whether the name alone settles it, as `class` does and `cluster_3` does not."""
    return bool(_LABEL.fullmatch(name))


def hints_at_clustering(name: str) -> bool:
    """Whether it could name a clustering, though `pam` is also a gene and `km` a length."""
    return bool(_CLUSTERING_HINT.fullmatch(name))


def names_ids_or_labels(name: str) -> bool:
    return names_labels(name) or bool(_ID.fullmatch(name) or _MAYBE_ID.fullmatch(name))


def suggests_a_role(name: str) -> bool:
    return names_ids_or_labels(name) or names_a_grouping(name)


def names_a_grouping(name: str) -> bool:
    """Whether it could name classes or a trait alike, as `risk_group` and `social_class` could."""
    return bool(_GROUPING.fullmatch(name))


def names_a_trait(name: str) -> bool:
    return bool(_TRAIT.fullmatch(name))


def names_a_summary(name: str) -> bool:
    return bool(_SUMMARY.fullmatch(name))


def may_name_a_summary(name: str) -> bool:
    return bool(_SUMMARY.fullmatch(name) or _MAYBE_SUMMARY.fullmatch(name))
