"""Values that a provider accepts for an argument, found from what it says of those it refuses."""

import json
import re
from typing import NamedTuple

_MOST_ROUNDS = 7
_ENUMERATION = re.compile(r"(?:one of|[Vv]alid [Vv]alues)[^\[`]{0,12}\[(.+?)\]", re.DOTALL)
_RANGE = re.compile(r"(?:range \(|between )(-?\d+)[.0]* (?:-|and) (\d+)|at least \(?(\d+)")
# These are about which arguments stand together. Planning does not mind.
_COMBINATION = re.compile(
    r"conflicts with|Combination|combination|must be specified|can be specified|is required"
    r"|Missing|Insufficient|Too many|must have a configuration|at least \d+ elements"
)
_CONFLICT = re.compile("conflicts with|can be specified")
_UUID = "00000000-0000-0000-0000-00000000000#"
_POLICY = {
    "Version": "2012-10-17",
    "Statement": [{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::b#"}],
}
# In each form `#` becomes a digit. It is tried if its pattern is in the argument's name, or else
# in the provider's complaint.
_FORMS = {
    r"policy$|policies$|json|JSON|definitions?$|document$|_body$|pattern$": json.dumps(_POLICY),
    r"(?:^|_)arns?$|ARN": "arn:aws:iam::123456789012:role/sample#",
    r"ipv6_cidr|IPv6": "2001:db8:#00::/56",
    r"cidr|CIDR|address_prefix|address_space": "10.#.0.0/16",
    r"(?:^|_)ips?$|ip_address|\bIP": "10.0.0.#",
    r"version$": "#.0",
    r"^region$|[Rr]egion": "eu-west-#",
    r"account_id|[Aa]ccount ID": "12345678901#",
    r"UUID|GUID": _UUID,
    r"(?:^|_)ur[li]s?$|UR[LI]|url": "https://example.com/sample#",
    r"base64": "c2FtcGx#",
    r"RFC ?3339": "2030-01-0#T00:00:00Z",
    r"ISO ?8601": "PT#H",
    r"[Dd]uration|^(?:create|read|update|delete)$": "#0m",
    r"email": "sample#@example.com",
    r"domain|fqdn|hostname": "sample#.example.com",
    r"/subscriptions/|parsing": f"/subscriptions/{_UUID}/resourceGroups/sample#",
}
_PLAIN = "sample#"
_LAST_RESORTS = ["#", "Sample#Sample#Sample#Sample", "/sample#/"]


class Samples(NamedTuple):
    """Two or more values of one primitive type. An enumeration has all its members."""

    values: list
    is_enumeration: bool = False


def find_samples(arguments, validate):
    """The samples for each of the `arguments` of one block.

    `validate` takes a value for some of them, and gives the provider's problems.
    """
    searches = {name: _Search(name, shape.primitive) for name, shape in arguments.items()}
    pending = [name for name, shape in arguments.items() if shape.primitive in ("string", "number")]
    groups = [pending] if pending else []
    for _ in range(_MOST_ROUNDS):
        next_groups = []
        for group in groups:
            values = {name: wrap(arguments[name].type, [searches[name].trial]) for name in group}
            problems = validate(values)
            again = []
            for name in group:
                texts = [each.text for each in problems if _is_about(each, name)]
                complaints = [text for text in texts if not _COMBINATION.search(text)]
                if complaints:
                    again += [name] if searches[name].try_another(" ".join(complaints)) else []
                elif len(group) > 1 and any(map(_CONFLICT.search, texts)):
                    # The older SDK does not look at the value of an argument that conflicts.
                    next_groups.append([name])
            next_groups += [again] if again else []
        groups = next_groups
    return {name: search.samples for name, search in searches.items()}


def wrap(type, primitives):
    """A value of this type that holds the primitives, or only the first if it is no collection."""
    match type:
        case ["list" | "set", element]:
            return [wrap(element, [each]) for each in primitives]
        case ["map", element]:
            return {f"key{at}": wrap(element, [each]) for at, each in enumerate(primitives)}
    return primitives[0]


def _is_about(problem, name):
    if problem.names[-1:] == (name,):
        return True
    # A path stops at a set, but the text has the rest.
    return bool(re.search(rf"\.\d+\.{name}\b", problem.text))


class _Search:
    """The search for one argument's samples. `trial` is the value to put to the provider."""

    def __init__(self, name, primitive):
        self._primitive = primitive
        self._tried = []
        if primitive == "bool":
            self.samples = Samples([True, False], is_enumeration=True)
        elif primitive == "number":
            self.samples = Samples([10, 20])
            self.trial = -7
        else:
            self._take(next(iter(_forms_for(name)), _PLAIN))
            self._first = self.samples

    def try_another(self, complaint):
        """Learns from the complaint. Whether there is a new `trial`."""
        if members := self._enumeration(complaint):
            self.samples = Samples(members, is_enumeration=True)
        elif self._primitive == "number":
            if found := _RANGE.search(complaint):
                low = max(1, int(found[1] or found[3]))
                self.samples = Samples([low, low + 1] if found[2] != str(low) else [low, 0])
        else:
            forms = [*_forms_for(complaint), _PLAIN, *_LAST_RESORTS]
            if untried := [form for form in forms if form not in self._tried]:
                self._take(untried[0])
                return True
            # Planning seldom looks at the form of a value, so one that is refused still serves.
            self.samples = self._first
        return False

    def _take(self, form):
        self._tried.append(form)
        self.samples = Samples([form.replace("#", digit) for digit in "12"])
        self.trial = self.samples.values[0]

    def _enumeration(self, complaint):
        if re.search(r"\bbool(ean)?\b", complaint):
            return ["true", "false"]
        found = _ENUMERATION.search(complaint)
        if not found:
            return None
        listed = found[1].replace('\\"', "")
        words = re.findall(r'"([^"]*)"', listed) or listed.replace(",", " ").split()
        if self._primitive == "number":
            return sorted({int(word) for word in words if word.isdigit()} - {0})
        # Some providers list the keys of a Go map, whose order is random.
        return sorted(set(words) - {""})


def _forms_for(text):
    return [form for pattern, form in _FORMS.items() if re.search(pattern, text)]
