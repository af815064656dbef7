"""Which statements of a notebook an answer depends on, and which could change its behaviour."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from .names import ANY_NAME
from .statements import Statement
from .worker.errors import ErrorInfo


@dataclass(frozen=True)
class Outcome:
    """What running one statement did.

    Attributes
    ----------
    bindings
        For each global name that it rebound: "mutable", "immutable" or "deleted".
    """

    bindings: Mapping[str, str] = field(default_factory=dict)
    error: ErrorInfo | None = None


class DependencyGraph:
    """Combines the static names of `statements` with the `outcomes` of any that have run."""

    def __init__(
        self, statements: list[Statement], outcomes: Mapping[Statement, Outcome] | None = None
    ) -> None:
        self.statements = statements
        self.outcomes = defaultdict(Outcome, outcomes or {})
        self._writers, self._readers = defaultdict(list), defaultdict(list)
        for statement in statements:
            for name in self.get_written_names(statement):
                self._writers[name].append(statement)
            for name in statement.names.reads:
                self._readers[name].append(statement)

    def get_written_names(self, statement: Statement) -> set[str]:
        """The names that `statement` binds or mutates. A star import that ran shows its names."""
        names, outcome = statement.names, self.outcomes.get(statement)
        written = {*names.binds, *names.mutates, *(outcome.bindings if outcome else ())}
        is_resolved = names.is_import and outcome and outcome.bindings and not outcome.error
        return written - {ANY_NAME} if is_resolved else written

    def get_writers(self, name: str) -> list[Statement]:
        return self._writers.get(name, [])

    def find_dependencies(self, names: Iterable[str]) -> tuple[set[str], list[Statement]]:
        """`names` with those that they depend on, and the statements that write any of them."""
        names = _compute_closure(
            {*names, ANY_NAME},
            lambda name: (read for x in self.get_writers(name) for read in x.names.reads),
        )
        writers = {statement for name in names for statement in self.get_writers(name)}
        return names, [statement for statement in self.statements if statement in writers]

    def find_reaching_statements(self, variable: str) -> tuple[set[str], list[Statement]]:
        """As `find_dependencies`, for a value: without what ran later or was overwritten first."""
        live, names, reaching = {variable}, {variable}, []
        mutable = {
            x for o in self.outcomes.values() for x, k in o.bindings.items() if k == "mutable"
        }
        for statement in reversed(self.statements):
            written, reads = self.get_written_names(statement), statement.names.reads
            if not (written & (live | {ANY_NAME}) or reads & live & mutable):
                continue
            reaching.append(statement)
            # A function reads its globals when it is called, so they are live at this statement.
            inputs = _compute_closure(set(reads), self._list_function_reads)
            bindings = self.outcomes[statement].bindings
            live = {name for name in live if bindings.get(name, "deleted") == "deleted"} | inputs
            names |= inputs
        # A name with no earlier writer may come from a cell that was run out of order.
        later_names, later = self.find_dependencies(live)
        return names | later_names, list(dict.fromkeys([*reversed(reaching), *later]))

    def _list_function_reads(self, name: str) -> list[str]:
        return [
            read for x in self.get_writers(name) if x.names.is_function for read in x.names.reads
        ]

    def find_modifiers(self, variable: str) -> list[Statement]:
        """The statements whose execution rebinds, or could mutate, what `variable` depends on."""
        names, dependencies = self.find_dependencies([variable])
        shared = {
            name
            for statement in dependencies
            for name, kind in self.outcomes[statement].bindings.items()
            if (kind == "mutable" and name in names)
            # Calling a function that assigns or mutates a global has the same effect.
            or (statement.names.is_function and self.get_written_names(statement) - {name})
        }
        aliases = _compute_closure(
            shared,
            lambda name: (x for s in self._readers[name] for x in self.get_written_names(s)),
        )
        return [
            statement
            for statement in self.statements
            if names & self.outcomes[statement].bindings.keys()
            or (
                not statement.names.is_function
                and (names & statement.names.mutates or aliases & statement.names.reads)
            )
        ]

    def list_checkpoints(self, variable: str) -> list[int]:
        """The indices of the modifiers that come after the last definition of `variable`."""
        definition = self._find_last_definition(variable)
        if definition is None:
            return []
        modifiers = set(self.find_modifiers(variable))
        return [i for i, x in enumerate(self.statements) if i > definition and x in modifiers]

    def _find_last_definition(self, variable: str) -> int | None:
        """The index of the last statement that bound or mutated `variable` when it ran."""
        for index in reversed(range(len(self.statements))):
            statement = self.statements[index]
            outcome, names = self.outcomes[statement], statement.names
            is_bound = outcome.bindings.get(variable, "deleted") != "deleted"
            if is_bound or (variable in names.mutates and not (names.is_function or outcome.error)):
                return index
        return None


def _compute_closure(seeds: set[str], get_neighbors: Callable[[str], Iterable[str]]) -> set[str]:
    reached, queue = set(seeds), list(seeds)
    while queue:
        new_names = set(get_neighbors(queue.pop())) - reached
        reached |= new_names
        queue += new_names
    return reached
