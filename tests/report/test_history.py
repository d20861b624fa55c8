from steamrec_dagster.report.sections.history import Export, backtest_plot, drift_plot
from steamrec_dagster.validation.finding import Finding
from tests.report.browsing import plotted_words


def with_backtest(version, started, skipped=False):
    figures = {"backtest_started": started, "backtest_listed": 0.3, "backtest_popular": 0.1}
    finding = Finding(name="backtest_holds", passed=True, summary="", figures=figures, skipped=skipped)
    return Export(str(version), f"{version - 1:04}-abcdef", {"backtest": [finding]})


def test_a_backtest_stands_under_the_version_that_it_scores_with_its_count():
    shown = plotted_words(backtest_plot([with_backtest(8, 412), with_backtest(9, 2, skipped=True)]))
    assert {"7", "n = 412"} <= set(shown)
    assert not {"8", "9", "n = 2"} & set(shown)


def test_backtests_of_too_few_games_give_no_chart():
    assert backtest_plot([with_backtest(2, 2, skipped=True)]) is None


def test_drift_is_drawn_against_its_limit():
    figures = {"hours_drift": 0.6, "hours_drift_limit": 0.3}
    finding = Finding(name="drift", passed=False, summary="", figures=figures)
    shown = plotted_words(drift_plot([Export("2", "0001-abcdef", {"clean_events": [finding]})]))
    assert {"limit", "200%"} <= set(shown)
