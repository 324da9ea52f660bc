"""An algorithm's condition under one kernel, stated as an author would print it."""

import textwrap

from hdasym.model.claims import ALWAYS, Condition, Junction
from hdasym.model.scenario import Scenario
from hdasym.theory.criterion import LONGEST, NEVER
from hdasym.theory.notation import Notation
from hdasym.theory.records import Theorem
from hdasym.theory.rules import RULES
from hdasym.theory.statement import Statement, clauses
from hdasym.theory.typeset import typeset
from hdasym.theory.written_out import WrittenOut

_WIDTH, _LONGEST_LINE = 98, 140  # characters: of prose, and of a condition that is written out


def state_theorem(scenario: Scenario, abstract: bool) -> Theorem:
    """The theorem for the scenario's kernel and algorithm.

    Unless `abstract`, it is for the scenario's sample sizes, and also says what the condition asks
    of the scenario's parameters.
    """
    statement = Statement(scenario, abstract=abstract) if scenario.algorithm in RULES else None
    if statement is None or statement.condition == NEVER:
        sentence = "No formula is known for when this algorithm is consistent here."
    elif statement.condition == ALWAYS:
        sentence = "With one point in each class, the points need only be apart in kernel space."
    elif len(Notation(statement.k).text(statement.condition)) > LONGEST:
        sentence = "With this many classes, the condition is too long to print."
    else:
        return Theorem(statement.claim(), statement.necessary, _text(statement), typeset(statement))
    return Theorem(None, False, sentence, sentence)


def _text(statement: Statement) -> str:
    """For a terminal. The condition comes last."""
    shown = statement.shown(statement.condition, WrittenOut(statement.scenario), _fits)
    sizes, notation = statement.sizes()
    claim = f"{statement.method} is consistent "
    claim += "exactly when" if statement.necessary else "if"
    lines = textwrap.wrap(
        f"Let {', '.join(map(notation.terminal, sizes))}. Let the kernel entries concentrate, and "
        "the two sides of each inequality differ by more than the noise."
        + statement.proviso
        + " The condition is sufficient, and not shown to be necessary."
        * (not statement.necessary),
        _WIDTH,
    )
    if definitions := shown.definitions.parts:
        lines += ["Put", *(f"  {Notation(statement.k, True).terminal(x)}" for x in definitions)]
    lines += textwrap.wrap(f"Then {claim}{shown.pairs.replace('$', '')}", _WIDTH)
    lines += _indented(shown.condition, shown.notation)
    if reading := statement.in_parameters():
        lines += ["For the populations of this file, that is", *_indented(reading, Notation())]
    return "\n".join(lines)


def _fits(condition: Condition, notation: Notation) -> bool:
    return len(notation.terminal(condition)) <= _LONGEST_LINE


def _indented(condition: Condition, notation: Notation) -> list[str]:
    """The condition on one line if it fits, or else one clause a line."""
    line = notation.terminal(condition)
    if len(line) <= _WIDTH or not isinstance(condition, Junction):
        return [f"  {line}"]
    first, *rest = (notation.terminal(Junction("and", (x,))) for x in clauses(condition))
    return [f"  {first}", *(f"  {condition.word} {x}" for x in rest)]
