import pytest

from afterdraw.problems import Invalid
from afterdraw.review.rubrics import Rubric

ABC = {"options": ["a", "b", "c"]}


def rubric(kind, settings):
    return Rubric.model_validate({"questions": [{"name": "q", "type": kind, **settings}]})


@pytest.mark.parametrize(
    ("kind", "settings", "output", "scores", "wrong"),
    [
        ("binary", {}, 0, [(True, 1), (False, 0)], [1, "true"]),
        ("scale", {}, 0, [(1, 0), (4, 0.75), (5.0, 1)], [0, 6, 2.5, True]),
        ("number", {"min": -1}, 0, [(-1, 0), (0.5, 0.75)], [1.1, "0"]),
        ("choice", ABC, 0, [("a", 1), ("b", 0.5), ("c", 0)], ["d", ["a"], 0]),
        ("choice", ABC | {"scores": [0, 1, 0.2]}, 0, [("a", 0), ("c", 0.2)], []),
        ("choices", ABC, 0, [([], 1), (["b"], 0)], ["a", ["a", "a"], [["a"]], ["d"]]),
        ("choices", ABC | {"scores": [0, 0.5, 0.9]}, 0, [(["c", "b"], 0.5)], []),
        ("comparison", {}, ["x", "y"], [("first", 1), ("tie", 0.5), ("second", 0)], [1, {}]),
        ("comparison", {}, ["x"], [], ["first"]),
        ("steps", {}, {"steps": [1, 2]}, [([True, 0.5], 0.75)], [[True], [1, 2], ["1", 0], []]),
        ("steps", {}, {"frames": [1, 2, 3]}, [([True] * 3, 1)], [[True] * 2]),
        ("steps", {}, "no episode", [([False], 0)], [[]]),
    ],
)
def test_each_type_scores_as_documented(kind, settings, output, scores, wrong):
    asked = rubric(kind, settings)
    assert [(answer, asked.score({"q": answer}, output)) for answer, _ in scores] == scores
    for answer in wrong:
        with pytest.raises(Invalid, match=r"answers\.q"):
            asked.score({"q": answer}, output)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("scale", {"max": 11}),
        ("choice", {"options": ["a", "a"]}),
        ("choice", ABC | {"scores": [1]}),
    ],
)
def test_a_question_that_makes_no_sense_is_refused(kind, settings):
    with pytest.raises(ValueError, match="validation error"):
        rubric(kind, settings)


def test_candidates_come_in_both_orders_and_labels_in_the_posted_one(api):
    stream = api.stream(rubric={"questions": [{"name": "q", "type": "comparison"}]})
    stream.record(*[{"output": ["better", "worse"]}] * 40)
    tasks = stream.rate(lambda task: {"q": "first" if task["output"][0] == "better" else "second"})
    assert {task["output"][0] for task in tasks} == {"better", "worse"}
    assert {(r["output"][0], r["answers"]["q"], r["score"]) for r in stream.feed("labels")} == {
        ("better", "first", 1)
    }
