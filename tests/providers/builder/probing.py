"""Asks a provider to plan edits of one type of resource, and notes each outcome.

Each block is probed in the least configuration that holds it. One plan edits all its members at
once, since the provider names those that force a replacement.
"""

import json
import re
from collections import deque
from itertools import pairwise

import msgpack

from tests.providers.builder import setups
from tests.providers.builder.plugin import UNKNOWN, Crash, Plan, Problem
from tests.providers.builder.samples import Samples, find_samples, wrap
from tests.providers.builder.shapes import (
    applied,
    expand,
    holds_unknown,
    objects,
    propose,
    without_zeros,
)
from tfoverride.providers.behaviour import Answer

# One call for a type with 20,000 members takes a second, so a larger type gets fewer calls.
_BUDGET = 30_000_000
_FEWEST_CALLS = 40
_MOST_CALLS = 2_500
# The newer plugin framework takes many times as long for each nested block.
_FRAMEWORK_BUDGET = 80_000
_MOST_CRASHES = 15
_MOST_ENUMERATED = 8
_MOST_REPAIRS = 4
_CRASH = Plan([Problem("the provider crashed")])


class _Spent(Exception):
    """The type has used up its calls, or has crashed the provider too often."""


def probe(plugin, type_name, shape):
    """The notes on one type. `answers.conclude` says what they mean."""
    resource = _Resource(plugin, type_name, shape)
    root = _Block(resource, shape, None, None)
    queue = deque([root])
    try:
        while queue:
            block = queue.popleft()
            if block.probe():
                queue += block.children.values()
    except _Spent:
        pass
    return {"is_older_sdk": resource.is_older_sdk, "calls": resource.calls, **root.notes}


def most_calls(size, is_older_sdk):
    affordable = _BUDGET / size**1.5 if is_older_sdk else _FRAMEWORK_BUDGET / size
    return max(_FEWEST_CALLS, min(_MOST_CALLS, int(affordable)))


class _Resource:
    """One type of resource, and the calls that are left for it."""

    def __init__(self, plugin, type_name, shape):
        self._plugin = plugin
        self.type_name = type_name
        self.shape = shape
        # Taken to be so until the first plan tells.
        self.is_older_sdk = True
        self.calls = 0
        self._crashes = 0
        self._plans = {}

    def validate(self, written):
        return self._ask(self._plugin.validate, expand(self.shape, written)) or []

    def create(self, written):
        return self._plan(None, written)

    def update(self, old, new):
        """The state that `old` leaves, and the plan of `new` against it."""
        created = self.create(old)
        if created.problems:
            return None, created
        state = applied(self.shape, created.state, setups.made_up(self.type_name))
        return state, self._plan(state, new)

    def _plan(self, state, written):
        configured = expand(self.shape, written)
        key = msgpack.packb([state, configured])
        if key not in self._plans:
            proposed = propose(self.shape, state, configured) if state else configured
            plan = self._ask(self._plugin.plan, state, proposed, configured)
            self._plans[key] = plan or _CRASH
            if plan and not plan.problems:
                self.is_older_sdk = plan.is_older_sdk
        return self._plans[key]

    def _ask(self, method, *values):
        if (
            self.calls >= most_calls(self.shape.size, self.is_older_sdk)
            or self._crashes >= _MOST_CRASHES
        ):
            raise _Spent
        self.calls += 1
        try:
            return method(self.type_name, *values)
        except Crash:
            self._crashes += 1
            return None

    def differ(self, old, new):
        if self.is_older_sdk:
            old, new = without_zeros(old), without_zeros(new)
        return old != new or holds_unknown(new)


class _Block:
    """The resource's own body, or one type of block or object in it."""

    def __init__(self, resource, shape, parent, name):
        self._resource = resource
        self._shape = shape
        self._parent = parent
        self._path = (*parent._path, name) if parent else ()
        self._samples = None
        self._least = None
        self._recomputed_before = []
        # A member that the provider has refused even alone would spoil every group.
        self._refused = set()
        self._crashing = set()
        self.notes = {"members": {}}
        self._children = None

    @property
    def children(self):
        if self._children is None:
            self._children = {
                name: _Block(self._resource, member, self, name)
                for name, member in self._shape.settable.items()
                if member.members is not None and name != "timeouts"
            }
        return self._children

    # What a configuration can hold.

    @property
    def samples(self):
        if self._samples is None:
            arguments = {
                name: member
                for name, member in self._shape.settable.items()
                if member.members is None
            }
            self._samples = find_samples(arguments, self._validate)
            for name in arguments:
                path = ".".join([self._resource.type_name, *self._path, name])
                if path in setups.SAMPLES:
                    self._samples[name] = Samples(setups.SAMPLES[path], is_enumeration=True)
        return self._samples

    def _validate(self, written):
        for name in reversed(self._path):
            written = {name: [written]}
        problems = self._resource.validate(written)
        return [each for each in problems if each.names[:1] == self._path[:1] or not self._path]

    def _value(self, name, position=0):
        """A value for a member. Another `position` gives another value, where there is one."""
        member = self._shape.members[name]
        if name == "timeouts" and member.members:
            return [{next(iter(member.members)): f"{position + 1}h"}]
        if member.members is not None:
            count = max(1, member.fewest)
            return [self.children[name].least(position + each) for each in range(count)]
        values = self.samples[name].values
        return wrap(member.type, [values[position % len(values)]])

    def _unknown(self, name):
        return wrap(self._shape.members[name].type, [UNKNOWN])

    def least(self, position=0):
        """The least that this block must set."""
        if position == 0 and self._least is not None:
            return self._least
        required = [name for name, member in self._shape.settable.items() if member.is_required]
        written = {name: self._value(name, position) for name in required}
        return written | setups.BASES.get(".".join([self._resource.type_name, *self._path]), {})

    def _whole(self, written):
        """The least configuration of the resource, with this block set so."""
        if self._parent is None:
            return written
        name = self._path[-1]
        others = self._parent._value(name)[1:]
        return self._parent._whole(self._parent.least() | {name: [written, *others]})

    def _part(self, state):
        """This block in a state of the whole resource."""
        if self._parent is None:
            return state
        found = objects(self._shape, self._parent._part(state).get(self._path[-1]))
        return found[0] if found else {}

    def _repaired(self, written, fixed=None):
        """The block with more set, but for `fixed`, until it is planned; and any problems left."""
        problems = self._resource.create(self._whole(written)).problems
        for _ in range(_MOST_REPAIRS):
            improvement = self._improve(written, problems, fixed) if problems else None
            if improvement is None:
                break
            written, problems = improvement
        return written, problems

    def _improve(self, written, problems, fixed):
        """A configuration that sets what the problems name, and has fewer or other problems."""
        other = None
        for attempt in self._attempts(written, problems, fixed):
            found = self._resource.create(self._whole(attempt)).problems
            if len(found) < len(problems):
                return attempt, found
            if other is None and found != problems and len(repr(attempt)) > len(repr(written)):
                other = attempt, found
        return other

    def _attempts(self, written, problems, fixed=None):
        names = [name for name in _named(self._shape.settable, problems) if name != fixed]
        for name in names:
            for position in range(max(1, len(self._enumerated(name)))):
                yield written | {name: self._value(name, position)}
        yield {name: self._value(name) for name in names} | written
        for name, child in self.children.items():
            if written.get(name):
                first, *others = written[name]
                for attempt in child._attempts(first, problems):
                    yield written | {name: [attempt, *others]}

    def _enumerated(self, name):
        samples = self.samples.get(name)
        return samples.values[:_MOST_ENUMERATED] if samples and samples.is_enumeration else []

    # The probes.

    def probe(self):
        """Notes what each edit of a member gives. Whether the block can be planned at all."""
        self._least, problems = self._repaired(self.least())
        if problems:
            self.notes["refused"] = problems[0].text
            return False
        self._note_unset()
        names = [name for name, member in self._shape.settable.items() if not member.is_write_only]
        changes = {name: pair for name in names if (pair := self._pair(name))}
        self._try("changed", changes)
        self._try("changed", _reversed(changes))
        self._try_optional(names)
        values = [name for name in names if name in self.samples]
        self._try("unknown", {name: (self._value(name), self._unknown(name)) for name in values})
        self._try_collections(values)
        self._try_enumerations(values)
        self._confirm(changes)
        self._try_spellings(values)
        if self._parent is None:
            self._try_switches(changes)
        else:
            # Only a block that was probed to the end has answers.
            self._parent._member(self._path[-1]).update(self.notes)
        return True

    def _member(self, name):
        return self.notes["members"].setdefault(name, {})

    def _note_unset(self):
        """Notes what the provider plans for each member that is not set."""
        least = self._resource.create(self._whole(self._least))
        for name, member in self._shape.settable.items():
            plan = least
            if name in self._least and not member.is_required:
                plan = self._resource.create(self._whole(self._least | {name: None}))
            if member.is_required or plan.problems:
                continue
            planned = self._part(plan.state).get(name)
            if planned is UNKNOWN:
                self._member(name)["is_computed"] = True
            elif name in self.samples and not holds_unknown(planned):
                self._member(name)["default"] = planned
                if member.is_computed and planned is not None and self._varies(name, planned):
                    self._member(name)["is_computed"] = True
            elif member.is_computed:
                self._member(name)["is_computed"] = True

    def _varies(self, name, planned):
        """Whether what looks like a default follows from the other arguments."""
        other = self._resource.create(self._whole(self._least | self.least(1) | {name: None}))
        return not other.problems and self._part(other.state).get(name) != planned

    def _pair(self, name):
        """Two values of a member. For blocks, the second has one more."""
        member = self._shape.members[name]
        first, second = self._value(name), self._value(name, 1)
        if name not in self.children:
            return (first, second) if first != second else None
        if member.type not in ("list", "set") or len(first) == member.most:
            return None
        one_more = self.children[name].least(len(first))
        return None if member.type == "set" and one_more in first else (first, [*first, one_more])

    def _try_optional(self, names):
        additions = {}
        for name in names:
            if not self._shape.members[name].is_required:
                is_default = self._value(name) == self._member(name).get("default")
                additions[name] = (None, self._value(name, 1 if is_default else 0))
        self._try_until_calm("added", additions)
        self._try_until_calm("removed", _reversed(additions))
        for name, pair in additions.items():
            notes = self._member(name)
            is_kept = notes.get("removed") == Answer.NOTHING
            # An outcome that is unusual may be due to the other members.
            if notes.get("added") == Answer.NOTHING or is_kept != notes.get("is_computed", False):
                notes.pop("removed", None)
                self._try("added", {name: pair})
                self._try("removed", _reversed({name: pair}))

    def _try_until_calm(self, kind, edits):
        """Tries again without those that force a replacement, since one can hide the next."""
        while edits:
            self._try(kind, edits)
            calm = {
                name: pair
                for name, pair in edits.items()
                if Answer.REPLACE not in self._member(name).get(kind, "")
            }
            edits = calm if len(calm) < len(edits) else {}

    def _try_collections(self, names):
        growths = {}
        for name in names:
            type, values = self._shape.members[name].type, self.samples[name].values
            if not isinstance(type, str) and len(values) > 1:
                growths[name] = (wrap(type, values[:1]), wrap(type, values[:2]))
        self._try("changed", growths)
        self._try("changed", _reversed(growths))

    def _try_enumerations(self, names):
        """Goes from each member of an enumeration to the next, and back."""
        for here, there in pairwise(range(1, _MOST_ENUMERATED if self._parent is None else 3)):
            steps = {
                name: (self._value(name, here), self._value(name, there))
                for name in names
                if there < len(self._enumerated(name))
            }
            self._try("changed", steps)
            self._try("changed", _reversed(steps))

    def _confirm(self, changes):
        """With all edited at once, one member may have caused or hidden the outcome of another."""
        calm = {}
        for name, pair in changes.items():
            if set(self._member(name).get("changed", "")) - {Answer.NOTHING} == {Answer.UPDATE}:
                calm[name] = pair
            else:
                self._try("changed", {name: pair})
        # What is computed stays unset, so that it shows if the others give it a new value.
        for name in calm.keys() - self._least.keys():
            if self._shape.members[name].is_computed:
                del calm[name]
        self._try_until_calm("changed", calm)

    def _try_switches(self, changes):
        """Repeats the edits under each value of each bool and enumeration."""
        for switch in self.samples:
            others = _reversed({name: pair for name, pair in changes.items() if name != switch})
            is_bool = self._shape.members[switch].type == "bool"
            unset = self._member(switch).get("default") or (False if is_bool else None)
            for position in range(len(self._enumerated(switch))):
                value = self._value(switch, position)
                if value != unset:
                    held, problems = self._repaired(self._least | {switch: value}, switch)
                    if not problems:
                        self._try("changed", others, held)

    def _try_spellings(self, names):
        respellings = {}
        for name in names:
            if self._shape.members[name].type == "string":
                for spelling, pair in _respellings(name, self._value(name), self._parent is None):
                    respellings.setdefault(spelling, {})[name] = pair
        for spelling, edits in respellings.items():
            self._try(spelling, edits)

    def _try(self, kind, edits, held=None):
        """Plans the edits, which map a name to its old and new value, and notes each outcome."""
        edits = {name: pair for name, pair in edits.items() if name not in self._crashing}
        if len(edits) > 1:
            for name in sorted(self._refused & edits.keys()):
                self._try(kind, {name: edits.pop(name)}, held)
        if not edits:
            return
        base = held or self._least
        old = base | {name: pair[0] for name, pair in edits.items()}
        new = base | {name: pair[1] for name, pair in edits.items()}
        state, plan = self._resource.update(self._whole(old), self._whole(new))
        if plan.problems:
            if len(edits) == 1:
                (self._crashing if plan is _CRASH else self._refused).update(edits)
            for part in _without_culprits(edits, plan.problems):
                self._try(kind, part, held)
            return
        forcing = {self._member_at(path) for path in self._forcing_paths(state, plan)}
        if len(edits) > 1 and not forcing <= edits.keys():
            for name, pair in edits.items():
                self._try(kind, {name: pair}, held)
            return
        before, after = self._part(state), self._part(plan.state)
        changed = {
            name: pair
            for name, pair in edits.items()
            if self._resource.differ(before.get(name), after.get(name))
        }
        for name in edits:
            if name in forcing or (forcing and len(edits) == 1):
                outcome = Answer.REPLACE
            elif name in changed:
                outcome = Answer.UPDATE
            else:
                outcome = Answer.NOTHING
            notes = self._member(name)
            notes[kind] = "".join(sorted({*notes.get(kind, ""), outcome}))
        if kind == "changed":
            self._note_recomputed(changed, old, state, plan)

    def _forcing_paths(self, state, plan):
        """An engine disregards a path whose value stays the same."""
        for path in plan.replace_paths:
            old, new = _at(state, path), _at(plan.state, path)
            if old != new or holds_unknown(new):
                yield path

    def _member_at(self, path):
        """The member of this block that a path leads into, if it does."""
        names = [step for step in path if isinstance(step, str)]
        depth = len(self._path)
        return names[depth] if len(names) > depth and tuple(names[:depth]) == self._path else None

    def _note_recomputed(self, edits, old, state, plan, is_part=False):
        """Notes which attributes of the resource get a new value, though they are not set."""
        written = self._whole(old)
        recomputed = [
            name
            for name in self._resource.shape.members
            if name not in written and self._resource.differ(state[name], plan.state[name])
        ]
        if recomputed and len(edits) > 1 and self._parent is None:
            if is_part or recomputed not in self._recomputed_before:
                self._recomputed_before.append(recomputed)
                self._trace_recomputed(edits, old)
            return
        for name in edits:
            seen = self._member(name).setdefault("recomputed", [])
            if recomputed not in seen:
                seen.append(recomputed)
        if recomputed and is_part:
            # It may be so only beside the others, as under a function's `publish`.
            self._try("changed", edits)

    def _trace_recomputed(self, edits, old):
        """Finds the edits that recompute something, by halves."""
        for half in _halves(edits):
            new = old | {name: pair[1] for name, pair in half.items()}
            state, plan = self._resource.update(old, new)
            if not plan.problems:
                self._note_recomputed(half, old, state, plan, is_part=True)


def _respellings(name, text, is_top_level):
    """Pairs of texts that a provider may take as equal, by the name of their difference."""
    if text.startswith(("{", "[")):
        document = json.loads(text)
        yield "json", (text, json.dumps(document, indent=2, sort_keys=True))
        if "Statement" in text:
            yield "policy", (text, text.replace('"s3:GetObject"', '["s3:GetObject"]'))
    elif is_top_level:
        if text != text.swapcase():
            yield "case", (text, text.swapcase())
        if re.search("name|domain", name):
            yield "dot", (text, f"{text}.")
        if name == "location":
            yield "location", ("westeurope", "West Europe")


def _reversed(edits):
    return {name: (new, old) for name, (old, new) in edits.items()}


def _halves(edits):
    items = list(edits.items())
    return [dict(items[: len(items) // 2]), dict(items[len(items) // 2 :])]


def _without_culprits(edits, problems):
    """Smaller groups of edits that were refused together: alone, if the problems name them."""
    if len(edits) == 1:
        return []
    named = _named(edits, problems)
    if not named:
        return _halves(edits)
    rest = {name: pair for name, pair in edits.items() if name not in named}
    return [rest, *({name: edits[name]} for name in named)]


def _named(names, problems):
    text = " ".join(" ".join([*each.names, each.text]) for each in problems)
    return [name for name in names if re.search(rf"\b{name}\b", text)]


def _at(value, path):
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int):
            value = value[step] if step < len(value) else None
    return value
