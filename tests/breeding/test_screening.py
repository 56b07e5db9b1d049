import pytest

from semantic_loop.breeding.rules import screen
from semantic_loop.models.items import ItemInput

HOOK = "The pricing mistake that cost us a whole year of growth"
PROMPT = " ".join(f"Rule {number * 7919}: check step {number**3}." for number in range(60))


@pytest.mark.parametrize(
    ("parent", "child", "kept"),
    [
        (HOOK, HOOK.upper() + "!", False),
        (HOOK, HOOK.replace("mistake", "mistakes"), False),
        (HOOK, HOOK.replace("pricing mistake", "hiring blunder"), True),
        ("Save 20% now", "Save 50% now", True),
        ("価格の失敗で一年を失った", "価格の失敗で、一年を失った。", False),
        ("価格の失敗で一年を失った", "値上げで売上が倍になった", True),
        ("🔥", "🎉", True),
        ("!!!", "?", False),
        (PROMPT, PROMPT + " Always apologise before you answer.", True),
        ("Hi {name}, your report", "{name}, see what changed", True),
        ("Hi {name}, your report", "See what changed", False),
        ("Hi {{ name }}, your report", "{{ name }}, see {{ offer }}", False),
        ("{{ name | default: 'You' }}, your report", "See what changed", False),
        ("{% if vip %}Early{% endif %} access", "{% if vip %}First in line for seats", False),
        ("*|FNAME|*, your report", "See what changed, *|FIRSTNAME|*", False),
        ("*|FNAME|*, your report", "See what changed, *|FNAME|*", True),
        ("%FIRSTNAME%, your report", "See what changed", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_only_a_real_change_with_its_placeholders_whole_is_kept(parent, child, kept):
    assert bool(list(screen([ItemInput(content=child)], parent, []))) == kept
