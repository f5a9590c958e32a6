import json

from tests.examples import examples, run_example


def test_the_manuals_example_trains_and_classifies(tmp_path):
    (example,) = examples("docs/recipes.md")
    assert json.loads(run_example(*example, tmp_path, {}))["label"] in ("Egypt", "Morocco")
