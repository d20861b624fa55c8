import re

import dagster as dg

from steamrec_dagster.definitions import defs


def shown(result):
    events = result.get_asset_materialization_events()
    return {event.asset_key.path[-1]: event.materialization.metadata for event in events}


def test_every_asset_has_a_description_a_group_and_a_preview(awkward):
    metadata = shown(awkward.result)
    for spec in defs.resolve_all_asset_specs():
        of_asset = metadata[spec.key.path[-1]]
        assert spec.description
        assert spec.group_name != "default"
        is_a_table = "dagster/column_schema" in spec.metadata
        assert ("dagster/row_count" in of_asset) == is_a_table
        assert of_asset["preview"].records
        assert of_asset["report"].value == str(awkward.report)
        assert "synthetic" not in of_asset


def test_row_counts_add_up(awkward, log):
    metadata = shown(awkward.result)
    expected = {"raw_events": len(log), "clean_events": len(log) - 1, "quarantined_events": 1}
    assert {name: metadata[name]["dagster/row_count"].value for name in expected} == expected


def test_metrics_are_floats_so_that_dagster_charts_them(awkward):
    metadata = shown(awkward.result)
    assert isinstance(metadata["recommendations"]["ndcg@10"], dg.FloatMetadataValue)
    assert isinstance(metadata["evaluation_report"]["popularity ndcg@10"], dg.FloatMetadataValue)


def test_markdown_holds_only_plots_so_titles_stay_text(awkward):
    metadata = shown(awkward.result)
    values = [value for each in metadata.values() for value in each.values()]
    markdown = [value.value for value in values if isinstance(value, dg.MarkdownMetadataValue)]
    assert markdown
    assert all(re.fullmatch(r"!\[plot\]\(data:image/svg\+xml;base64,[\w+/=]+\)", each) for each in markdown)
    assert metadata["game_index"]["preview"].records[0].data["game"].startswith(awkward.prefix)


def test_a_failed_check_gives_its_evidence(awkward):
    failed = {
        each.check_name: each for each in awkward.result.get_asset_check_evaluations() if not each.passed
    }
    skew = failed["label_skew"].metadata
    assert skew["value"].value > skew["limit"].value == 0.5
    assert {"histogram", "cause", "advice", "1 star"} <= skew.keys()
    assert "line 1" in failed["rows_valid"].metadata["examples"].records[0].data["example"]
