"""Users' text in a chat message or an email."""

import re

from steamrec_dagster.report.privacy import without_paths
from steamrec_dagster.sources.locations import redact

# Look-alikes that no chat service reads as a mention, a link or markup.
_LOOK_ALIKES = str.maketrans("@<>[]*`~|#\\", "\uff20\u2039\u203a\uff3b\uff3d\u2217'\u223c\u2223\uff03\uff3c")
_RATIO_SIGN = "\u2236"
_ONE_DOT_LEADER = "\u2024"
_FULLWIDTH_LOW_LINE = "\uff3f"

_DOT_IN_A_DOMAIN = re.compile(r"(?<=\w)\.(?!(?:csv|tsv|json|parquet|gz|html)\b(?!\.\w))(?=[^\W\d_]{2})")
_UNDERSCORE_AT_A_WORD_EDGE = re.compile(r"(?<![^\W_])_|_(?![^\W_])")


def escape(text: str) -> str:
    """`text` as one line that mentions, links and formats nothing, and holds no credentials or paths."""
    line = " ".join(without_paths(redact(text)).split())
    line = line.translate(_LOOK_ALIKES).replace("://", f"{_RATIO_SIGN}//")
    line = _DOT_IN_A_DOMAIN.sub(_ONE_DOT_LEADER, line)
    return _UNDERSCORE_AT_A_WORD_EDGE.sub(_FULLWIDTH_LOW_LINE, line)
