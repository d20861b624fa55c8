"""Every family. Each becomes an asset and a row of the leaderboard; a family follows those it `needs`."""

from steamrec_dagster.models.base import ModelConfig
from steamrec_dagster.models.content import Content
from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.models.hybrid import Hybrid
from steamrec_dagster.models.item_knn import ItemKnn
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.user_knn import UserKnn

FAMILIES: tuple[type[ModelConfig], ...] = (
    Popularity,
    Content,
    UserKnn,
    ItemKnn,
    Ease,
    Factorization,
    Hybrid,
)
