"""Read a problem in XCSP 2.1, as FRODO writes it."""

import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from coordlab.agents.errors import InputError, naming, quoted, unknown
from coordlab.model.core import progress
from coordlab.model.formats.expressions import Functional
from coordlab.model.formats.xml_tree import needed, read_xml
from coordlab.model.problems.limits import MAX_VALUES, check_cells, check_domains, check_scope
from coordlab.model.problems.problem import Constraint, Objective, Problem, Reals

Domain = Mapping[str, int]
"""The place of each value, by its text."""

_ALL_DIFFERENT = "global:alldifferent"
_PAIR_WORK = 300
"""The operations charged for each pair of an allDifferent, since a short list has many pairs."""


def read_xcsp(content: bytes, name: str, max_work: int) -> Problem:
    """Costs are minimised, unless the presentation says `maximize="true"`."""
    root = read_xml(content, "instance", "XCSP")
    if root.get("format", "").upper() == "XCSP3":
        raise InputError("XCSP3 is not supported, only XCSP 2.1.")
    about = {k: v for each in root.iterfind("presentation") for k, v in each.items()}
    if (maximise := about.get("maximize", "false").lower()) not in ("true", "false"):
        raise unknown("value of maximize", maximise, ("true", "false"))
    objective: Objective = "max" if maximise == "true" else "min"
    worst = -math.inf if objective == "max" else math.inf
    limits = {k: v for each in root.iterfind("constraints") for k, v in each.items()}
    bound = _cost(limits.get("maximalCost", "infinity")) if worst > 0 else math.inf

    declared = {k: _domain(each) for k, each in _by_name(root, "domain").items()}
    variables = {k: _variable(each, declared) for k, each in _by_name(root, "variable").items()}
    check_domains({k: declared[domain] for k, domain in variables.items()}, objective)
    reader = _Constraints(root, declared, variables, worst, max_work)
    for number, element in enumerate(root.iterfind("constraints/constraint")):
        title = element.get("name", f"c{number}")
        with naming(f"constraint {quoted(title)}"):
            reader.read(title, element)
    constraints = reader.filled(bound)
    values = {k: [_typed(x) for x in declared[domain]] for k, domain in variables.items()}
    if constant := _cost(limits.get("initialCost", "0")):
        first = next(iter(values))
        constraints.append(Constraint("initialCost", [first], [constant] * len(values[first])))
    problem = Problem.from_tables(values, constraints, objective, about.get("name", name))
    problem.bound = bound
    return problem


class _Constraints:
    """Sizes every table before it fills any, so that a refusal is quick."""

    def __init__(
        self,
        root: Element,
        domains: Mapping[str, Domain],
        variables: Mapping[str, str],
        worst: float,
        max_work: int,
    ) -> None:
        self.domains, self.variables, self.worst = domains, variables, worst
        self.max_work, self.work, self.cells = max_work, 0, 0
        self.frodo = any("FRODO" in each.get("format", "") for each in root.iter("presentation"))
        self.definitions = _by_name(root, "relation", "predicate", "function")
        self.formulas = {_ALL_DIFFERENT: (["X", "Y"], Functional("ne(X,Y)", ["X", "Y"]), True)}
        """For each predicate or function: its parameters, its expression, and if it is hard."""
        self.planned: list[tuple[str, Sequence[str], object]] = []
        self.fills: dict[object, tuple[str, int, Callable[[], Reals]]] = {}
        """A title, the work and the filling of each table. Constraints that are alike share one."""

    def read(self, title: str, element: Element) -> None:
        reference, scope = needed(element, "reference"), needed(element, "scope").split()
        if reference.lower() == _ALL_DIFFERENT:
            listed = re.findall(r"[^\s\[\]]+(?:\[\d+\])*", _text(element, "parameters"))
            self._all_different(title, scope, listed or scope)
        elif reference in self.definitions:
            self._plan(title, reference, scope, _text(element, "parameters").split() or scope)
        elif reference.lower().startswith("global:"):
            raise InputError(
                f"the global constraint {quoted(reference)} is not supported, only allDifferent is."
            )
        else:
            raise unknown("relation, predicate or function", reference, self.definitions)

    def _all_different(self, title: str, scope: list[str], arguments: list[str]) -> None:
        """A table for each pair, because one for the whole scope would grow exponentially."""
        self._charge(math.comb(len(arguments), 2) * _PAIR_WORK)
        known = set(scope)
        for variable in scope:
            check_scope(title, [variable], self.variables)
        words = [word if word in known else str(_constant(word, scope)) for word in arguments]
        for x, y in itertools.combinations(words, 2):
            if (pair := [each for each in dict.fromkeys([x, y]) if each in known]) or x == y:
                name = f"{title:.60} ({x:.60}, {y:.60})"
                self._plan(name, _ALL_DIFFERENT, pair or scope[:1], [x, y])

    def _plan(self, title: str, reference: str, scope: list[str], arguments: list[str]) -> None:
        check_scope(title, scope, self.variables)
        names = tuple(self.variables[variable] for variable in scope)
        domains = [self.domains[name] for name in names]
        self.cells += (cells := math.prod(map(len, domains)))
        check_cells(self.cells)
        sources = tuple(scope.index(word) if word in scope else word for word in arguments)
        if (key := (reference, names, sources)) not in self.fills:
            definition = self.definitions.get(reference)
            if definition is not None and definition.tag == "relation":
                work = len(definition.text or "")
                fill = partial(_table, definition, domains, self.worst)
            else:
                work = cells * self._formula(reference, len(arguments)).size
                fill = partial(self._computed, reference, scope, arguments)
            self._charge(work)
            self.fills[key] = title, work, fill
        self.planned.append((title, scope, key))

    def _charge(self, work: int) -> None:
        self.work += work
        if self.work > self.max_work:
            raise InputError(
                f"filling the tables would take more than {self.max_work:,} operations."
            )

    def _formula(self, reference: str, given: int) -> Functional:
        if reference not in self.formulas:
            element = self.definitions[reference]
            words, hard = _text(element, "parameters").split(), element.tag == "predicate"
            with naming(f"{element.tag} {quoted(reference)}"):
                if words[::2] != ["int"] * len(names := dict.fromkeys(words[1::2])):
                    raise InputError("its <parameters> must be different names, as in int X int Y.")
                if not (source := _text(element, "expression/functional").strip()):
                    raise InputError("its <expression> has no <functional> form.")
                formula = Functional(source, names, 0 if hard else self.worst, self.frodo)
            self.formulas[reference] = list(names), formula, hard
        parameters, formula, _ = self.formulas[reference]
        if given != len(parameters):
            raise InputError(f"{quoted(reference)} has {len(parameters)} parameters, not {given}.")
        return formula

    def _computed(self, reference: str, scope: list[str], arguments: list[str]) -> Reals:
        parameters, formula, hard = self.formulas[reference]
        given = dict(zip(parameters, arguments, strict=True))
        used = {name: given[name] for name in formula.variables}
        table = formula.table(
            [list(map(_typed, self.domains[self.variables[variable]])) for variable in scope],
            {name: scope.index(word) for name, word in used.items() if word in scope},
            {name: _constant(word, scope) for name, word in used.items() if word not in scope},
        )
        return np.where(table, 0.0, self.worst) if hard else table

    def filled(self, bound: float) -> list[Constraint]:
        tables, done = {}, 0
        for key, (title, work, fill) in self.fills.items():
            with naming(f"constraint {quoted(title)}"), progress.part(done, work, self.work or 1):
                table = fill()
            tables[key], done = np.where(table >= bound, math.inf, table), done + work
        return [Constraint(title, scope, tables[key]) for title, scope, key in self.planned]


def _by_name(root: Element, *tags: str) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for element in (each for tag in tags for each in root.iterfind(f"{tag}s/{tag}")):
        if found.setdefault(name := needed(element, "name"), element) is not element:
            raise InputError(f"the {element.tag} {quoted(name)} is declared twice.")
    return found


def _text(element: Element, path: str) -> str:
    """The text of a child. XCSP's long notation puts tags there, and the text would be lost."""
    if element.find(f"{path}/*") is not None:
        raise InputError(f"XCSP's long notation, in <{path}>, is not supported.")
    return element.findtext(path, "")


def _variable(element: Element, domains: Mapping[str, Domain]) -> str:
    if element.get("type") == "random":
        raise InputError(f"the random variable {quoted(element.get('name'))} is not supported.")
    if (domain := needed(element, "domain")) not in domains:
        raise unknown("domain", domain, domains)
    return domain


def _constant(word: str, scope: Sequence[str]) -> float:
    if isinstance(value := _typed(word), str):
        raise unknown("variable of the scope", word, scope)
    return value


def _typed(text: str) -> int | float | str:
    """1, 01 and 1.0 are one value."""
    if not re.fullmatch(r"[+-]?[0-9]{1,15}(\.[0-9]{0,15})?", text):
        return text
    return int(number) if (number := float(text)).is_integer() else number


def _domain(element: Element) -> Domain:
    values: list[str] = []
    for word in re.sub(r"\s*\.\.\s*", "..", " ".join((element.text or "").split())).split():
        if span := re.fullmatch(r"([+-]?[0-9]{1,15})\.\.([+-]?[0-9]{1,15})", word):
            values += map(str, range(int(span[1]), int(span[2]) + 1)[: MAX_VALUES + 1])
        elif isinstance(value := _typed(word), str) and not re.fullmatch(r"[\w-]+", word):
            raise InputError(f"cannot read {quoted(word)} in the domain {element.get('name')!r}.")
        else:
            values.append(str(value))
        if len(values) > MAX_VALUES:
            break
    if not 1 <= len(values) <= MAX_VALUES:
        raise InputError(
            f"the domain {element.get('name')!r} must have 1 to {MAX_VALUES:,} values."
        )
    return {value: place for place, value in enumerate(dict.fromkeys(values))}


def _cost(text: str) -> float:
    try:
        cost = float(text)
    except ValueError:
        cost = math.nan
    if math.isnan(cost) or (math.isinf(cost) and "inf" not in text.lower()):
        raise InputError(f"the cost {quoted(text.strip())} is not a number, or infinity.")
    return cost


def _table(relation: Element, domains: Sequence[Domain], worst: float) -> Reals:
    """In a soft relation, a cost stands before the first of the tuples that have it."""
    name, semantics = quoted(relation.get("name")), needed(relation, "semantics")
    costs = {"supports": (worst, 0.0), "conflicts": (0.0, worst), "soft": (math.nan, math.nan)}
    if semantics not in costs:
        raise unknown("semantics", semantics, costs)
    if len(relation):
        raise InputError(f"the relation {name} is in XCSP's long notation, which is not supported.")
    default, cost = costs[semantics]
    if semantics == "soft" and "defaultCost" in relation.attrib:
        default = _cost(relation.attrib["defaultCost"])
    table = np.full(list(map(len, domains)), np.nan)
    for entry in filter(str.strip, (relation.text or "").split("|")):
        prefix, colon, rest = entry.rpartition(":")
        cost, words = _cost(prefix) if colon else cost, [str(_typed(x)) for x in rest.split()]
        if math.isnan(cost) or len(words) != len(domains):
            raise InputError(
                f"{quoted(entry.strip())} in the relation {name} must give a cost and "
                f"{len(domains)} values. The cost may be left out if an earlier tuple gives it."
            )
        cell = tuple(domain.get(word, -1) for domain, word in zip(domains, words, strict=True))
        if -1 not in cell:  # A relation may serve variables with smaller domains.
            if not math.isnan(table[cell]) and table[cell] != cost:
                raise InputError(f"{quoted(rest.strip())} has two costs in the relation {name}.")
            table[cell] = cost
    if math.isnan(default) and np.isnan(table).any():
        raise InputError(f"the relation {name} leaves out some cases, and has no defaultCost.")
    return np.where(np.isnan(table), default, table)
