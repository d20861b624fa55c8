import pytest

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.steps import data_steps
from steamrec_dagster.validation import registry
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import register_check
from steamrec_dagster.validation.symptoms import SYMPTOMS
from tests.validation.checking import findings


@pytest.fixture(autouse=True)
def own_checks_are_forgotten():
    ours = dict(registry.CHECKS)
    yield
    registry.CHECKS.clear()
    registry.CHECKS.update(ours)


def test_a_check_gets_the_inputs_that_it_names_and_is_skipped_without_them(grid):
    @register_check
    def no_growth(interactions, baseline):
        return Finding(passed=len(interactions) <= len(baseline), summary="The log grew.")

    statuses = [findings(grid, old)["no_growth"].status for old in (None, grid, grid[:50])]
    assert statuses == ["skipped", "passed", "failed"]


def test_a_taken_name_and_an_unknown_input_are_refused():
    def users_kept(interactions): ...

    def needs_weather(weather): ...

    with pytest.raises(SteamrecError, match="already a check called users_kept"):
        register_check(users_kept)
    with pytest.raises(SteamrecError, match="needs_weather asks for weather"):
        register_check(needs_weather)


@pytest.mark.parametrize(
    ("body", "error"), [(lambda: True, SteamrecError), (lambda: 1 / 0, ZeroDivisionError)]
)
def test_a_broken_check_names_itself(grid, body, error):
    @register_check
    def broken(interactions):
        return body()

    with pytest.raises(error, match="check broken"):
        findings(grid)


def test_the_table_of_symptoms_names_only_checks():
    names = {check.__name__ for step in data_steps() for check in step.checks}
    assert {*SYMPTOMS, *(symptom for symptoms in SYMPTOMS.values() for symptom in symptoms)} <= names


def test_a_cause_stands_above_its_symptoms():
    causes = list(SYMPTOMS)
    assert [name for at, name in enumerate(causes) if set(SYMPTOMS[name]) & set(causes[: at + 1])] == []


def test_a_check_cannot_change_the_data(grid):
    def meddles(interactions):
        interactions.loc[:, "hours"] = 0.0
        return Finding(passed=True, summary="")

    interactions = grid.copy()
    registry.run_check(meddles, {"interactions": interactions})
    assert interactions.equals(grid)
