"""A coding agent's plan on its card."""

import re

import pytest

from tests.reviews.web.desk_pages import card, words
from tests.support.cast import shell

PLAN = """# Fix the totals

3. Round **once**, in `total<T>()`
7. Add a test to __init__.py

| File | Change |
|:-|-:|
| cart.py | rounding |

```sh
make test && echo '<b>'
```
"""


@pytest.fixture
def shown(desk, as_agent):
    def show(plan, tool="ExitPlanMode", **more):
        markup = card(desk, as_agent.submit(tool=tool, args={"plan": plan, **more}))
        return re.search(r'<section class="arguments".*?</section>', markup, re.S)[0]

    return show


def test_a_plan_reads_as_text_beside_its_other_arguments(shown):
    markup = shown(PLAN, allowedPrompts=["run tests"])

    assert "<h4>Fix the totals</h4>" in markup
    assert '<li value="3">Round <strong>once</strong>, in <code>total&lt;T&gt;()</code></li>' in markup
    assert "Add a test to __init__.py" in markup
    assert "<td>cart.py</td>" in markup
    assert "make test && echo '<b>'" in words(markup)
    assert "run tests" in words(markup)
    assert "<h4>" not in shown(PLAN, tool="subscribe")


def test_html_links_and_images_stay_as_typed_and_secrets_are_masked(shown):
    typed = '<img src=x onerror="go()"> [docs](javascript:go) ![a](/a.png) <!-- then push --> &#x202e;'
    markup = shown(f"{typed}\n\n[a]: /hidden\n\n```<i>\n```\nUse hunter2222", password="hunter2222")

    assert typed in words(markup) and "[a]: /hidden" in words(markup)
    assert ('class="plan"' in markup, re.findall(r"<(?:img|a|i|!--)\b|hunter", markup)) == (True, [])


@pytest.mark.parametrize(
    "plan",
    ["|a|\n|-|\n|b|then push|", "> " * 200 + "then push", "# a\u202e then push", "a " * 30_000 + "then push"],
    ids=["surplus cell", "deep", "hidden character", "long"],
)
def test_a_plan_that_markdown_would_not_show_whole_is_shown_as_written(shown, plan):
    markup = shown(plan)

    assert ('class="plan"' in markup, "then push" in words(markup)) == (False, True)


def test_a_row_shows_line_breaks_as_marks_and_a_command_as_typed(desk, as_agent):
    as_agent.submit(tool="ExitPlanMode", args={"plan": "# Totals\n\nMend C:\\new"})
    as_agent.submit(**shell(r"printf 'a\nb' | mytool"))
    listed = words(desk.get("/").text)

    assert r"# Totals ⏎ Mend C:\\new" in listed
    assert r"printf 'a\nb' | mytool" in listed
