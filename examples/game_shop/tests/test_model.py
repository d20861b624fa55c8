from game_shop.plugins import Devotion

from steamrec_dagster.testing import ModelContract


class TestDevotion(ModelContract):
    model_class = Devotion
