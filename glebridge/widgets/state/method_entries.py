"""Methods as a form holds them: from what is ticked and typed to a learner, and back to text."""

import inspect
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from sklearn.base import clone

from glebridge.errors import Notice, OptionError
from glebridge.experiments import (
    Imported,
    KeptMethod,
    MethodSpec,
    StudySpec,
    as_python,
    names_own_code,
    plain_spec,
)
from glebridge.java import (
    SHORT_NAMES,
    JavaError,
    is_ready,
    java_method_names,
)
from glebridge.learners import DECISION_COSTS, LeastCost, MultiLabelLearner
from glebridge.methods import (
    COST_OPTIONS,
    METHODS,
    built_in_parts,
    make_method,
    parse_options,
    split_words,
)
from glebridge.metrics import COSTS, METRICS, Prices, bound_cost, get_metric
from glebridge.widgets.state.shortening import shortened

_WEKA = [f"weka:{name}" for name in SHORT_NAMES["Weka"]]
_CLASSIFIERS = ["LogisticRegression", "RandomForestClassifier", "DecisionTreeClassifier", *_WEKA]
_REGRESSORS = ["Ridge", "RandomForestRegressor", "KNeighborsRegressor", "weka:REPTree", "weka:M5P"]
_MEKA_WITH_MEMBER = ("BR", "CC", "PCC", "MCC", "LC", "PS", "RAkEL", "RAkELd")
# Where a Java method's options name its Weka learner.
_JAVA_MEMBERS = {
    **{f"meka:{name}": "-W {}" for name in _MEKA_WITH_MEMBER},
    "meka:ECC": "-W meka.classifiers.multilabel.CC -- -W {}",
    **{f"mulan:{name}": "{}" for name in ("BR", "CC", "LP", "CLR")},
    "mulan:RAkEL": "LabelPowerset({})",
}
_NOT_TYPED = ("estimator", "name", "cost", "scoring", "paper", "candidates", "n_jobs")
_Method = MethodSpec | Imported | KeptMethod
_Learner = TypeVar("_Learner", bound=MultiLabelLearner)


def catalogue() -> dict[str, dict[str, str]]:
    """For Python, MEKA and MULAN, each method's name and description."""
    java = java_method_names()
    return {"Python": {name: method.description for name, method in METHODS.items()}} | {
        library: {name: text for name, text in java.items() if name.startswith(library.lower())}
        for library in ("MEKA", "MULAN")
    }


def java_state() -> tuple[bool, str]:
    """Whether there is a Java, and what the user should know about it. No JVM is started."""
    try:
        if is_ready():
            return True, ""
    except JavaError as error:
        return False, Notice(
            error, ". Then restart the kernel. The Python methods work without it."
        )
    return True, (
        "The first run fetches MEKA and MULAN (12 MB). To work offline, run "
        "`glebridge java setup` beforehand."
    )


def lacks_jars(entries: Iterable["MethodEntry"]) -> bool:
    """Whether these methods would have MEKA and MULAN fetched, for a Java that is there."""
    if not any(each.method.startswith(("meka:", "mulan:")) for each in entries if not each.is_kept):
        return False
    has_java, note_on_fetching = java_state()
    return has_java and bool(note_on_fetching)


@dataclass(frozen=True)
class _Box:
    name: str
    default: str
    help: str


_OF_STUDIES = [
    _Box("oversample", "0", "Add copies of rows with rare labels, up to a share such as 0.25."),
    _Box("tune_threshold", "False", "True or per_label: tune where its scores are cut."),
]


class MethodOptions:
    """What can be set for a method.

    Attributes
    ----------
    members : list of str
        The learners that it can be built on, besides its default.
    cost : str or None
        Its option "cost" or "scoring", whose values and their titles are in `costs`.
    options : list
        The name, default and help of each of the others.
    """

    def __init__(self, method: str) -> None:
        learner = make_method(method)
        defaults = learner.get_params(deep=False)
        self.role = next((key for key in ("estimator", "regressor") if key in defaults), None)
        foreign = _CLASSIFIERS if self.role == "estimator" else _REGRESSORS
        self.members = [*built_in_parts(learner), *foreign] if self.role else []
        if method == "br-kernel":
            self.members = ["ridge"]
        if method in _JAVA_MEMBERS:
            self.members = _WEKA
        self.cost = next((key for key in COST_OPTIONS if defaults.get(key) is not None), None)
        self.default_cost: str = defaults.get(self.cost, "")
        titles = {
            name: each.title for name, each in METRICS.items() if each.needs != "probabilities"
        }
        names = [*COSTS, *(DECISION_COSTS if isinstance(learner, LeastCost) else ())]
        self.costs = titles if self.cost == "scoring" else {name: name for name in names}
        helps = _documented(type(learner))
        self.options = [
            _Box(name, str(defaults[name]), helps.get(name, ""))
            for name in inspect.signature(type(learner)).parameters
            if name not in (*_NOT_TYPED, self.role)
        ]
        self.options += [option for option in _OF_STUDIES if option.name not in defaults]
        self.names = {self.cost, *(option.name for option in self.options)}


@dataclass(frozen=True)
class MethodEntry:
    """A method as it is filled in. Empty texts stand for defaults.

    One that no form can hold is `given` whole. Its `method` is the name that it builds on, or "".
    So is a form that came from a folder and names the user's code: it is `held` until trusted.
    """

    method: str
    member: str = ""
    member_options: str = ""
    settings: Mapping[str, str] = field(default_factory=dict)
    name: str = ""
    given: _Method | None = None
    held: Self | None = None

    @classmethod
    def named(cls, method: str) -> Self:
        known = {name.lower(): name for names in catalogue().values() for name in names}
        return cls(known.get(method.strip().lower(), method.strip()))

    @classmethod
    def of(cls, name: str, method: _Method) -> Self:
        """The form that says just the same, if there is one."""
        spec, base = KeptMethod.unless_ours(name, plain_spec(method)), ""
        if isinstance(spec, MethodSpec):
            base = cls.named(split_words(spec.method)[0]).method
            with suppress(OptionError, TypeError):
                return cls._filled_in(base, spec)
        elif isinstance(method, MethodSpec):
            kind = type(method.estimator())
            base = next((key for key, each in METHODS.items() if each.make is kind), "")
        return cls(base, name=name, given=method)

    @classmethod
    def _filled_in(cls, base: str, spec: MethodSpec) -> Self:
        form = MethodOptions(base)
        options = parse_options(split_words(spec.method)[1:])
        options |= {key.replace(".", "__").replace("-", "_"): v for key, v in spec.options.items()}
        options |= {o.name: getattr(spec, o.name) for o in _OF_STUDIES if getattr(spec, o.name)}
        options = {key: _as_typed(value) for key, value in options.items()}
        texts = {key: str(value) for key, value in options.items()}
        member, lead = texts.pop(form.role or "", ""), f"{form.role}__"
        own = {key.removeprefix(lead): texts.pop(key) for key in options if key.startswith(lead)}
        typed = own.get("options") or shlex.join(f"{key}={text}" for key, text in own.items())
        entry = cls(base, member, typed, texts)
        rest = replace(spec, method=base, options={}, oversample=0, tune_threshold=False, name=None)
        if rest != MethodSpec(base) or not entry._fits(form) or entry._options() != options:
            raise OptionError("no form holds this method")
        return entry if entry.title == spec.name else replace(entry, name=str(spec.name))

    @classmethod
    def from_plain(cls, stored: Mapping[str, Any]) -> Self:
        """No module is imported."""
        if "given" in stored:
            return cls.of(stored["name"], KeptMethod.unless_ours(stored["name"], stored["given"]))
        entry = cls(**stored)
        with suppress(OptionError):
            if not entry._names_own_code() and entry._fits(MethodOptions(entry.method)):
                return entry
        return cls("", name=entry.title, given=KeptMethod(entry.title), held=entry)

    def plain(self) -> dict[str, Any]:
        if self.held:
            return self.held.plain()
        if self.given:
            return {"name": self.name, "given": plain_spec(self.given)}
        texts = {key: getattr(self, key) for key in ("method", "member", "member_options", "name")}
        return texts | {"settings": dict(self._typed())}

    @property
    def key(self) -> tuple[bool, str]:
        """Which tick it belongs to: whether to one of the user's own, and its name."""
        return (True, self.name) if self.given else (False, self.method)

    @property
    def is_kept(self) -> bool:
        return isinstance(self.given, KeptMethod)

    @property
    def can_be_trusted(self) -> bool:
        return isinstance(self.given, KeptMethod) and bool(self.held or self.given.fields)

    def trusted(self) -> Self:
        """One that `can_be_trusted` as it was entered. Its modules may be imported from now on."""
        assert isinstance(self.given, KeptMethod)
        return self.held or self.of(self.name, self.given.trusted())

    @property
    def description(self) -> str:
        """Of one that is `given`. All that would be trusted is shown."""
        if isinstance(spec := self.given, MethodSpec):
            text = spec.method if isinstance(spec.method, str) else as_python(spec.method)
            extras = [*spec.options, *["a grid"] * bool(spec.grid)]
            extras += ["options for single datasets"] * bool(spec.per_dataset)
            return shortened(text, 120) + f", with {', '.join(extras)}" * bool(extras)
        if not isinstance(spec, KeptMethod):
            return "Predictions from files"
        if not self.can_be_trusted:
            return "Any stored results stay. To fit it anew, give it by this name in methods={…}."
        entered = replace(self.held, name="").title if self.held else as_python(spec.fields)
        return f"{entered}. Any stored results stay, but it is not fitted until you trust it."

    @property
    def title(self) -> str:
        """Its name in the tables, which by default tells all that was changed."""
        changes = [f"{self.member} {self.member_options.strip()}".strip()]
        for key, text in self._typed():
            prices = key == "cost" and plain_prices(text)
            text = text.partition(":")[2].replace(",", ", ") if prices else text
            changes.append(text if prices or key == "options" else f"{key}={text}")
        changed = ", ".join(filter(None, changes))
        return self.name.strip() or (f"{self.method} ({changed})" if changed else self.method)

    def spec(self) -> _Method:
        if self.given:
            return replace(self.given, name=self.name)
        try:
            return MethodSpec(self.method, name=self.title, options=self._options())
        except OptionError as error:
            raise OptionError(Notice(f"{self.title}: ", error)) from None

    def learner(self) -> Any:
        spec = self.spec()
        assert isinstance(spec, MethodSpec)  # the others have no `method` to be chosen by
        return spec.estimator()

    @property
    def learner_title(self) -> str:
        """Its title, unless that may stand for more than `learner`, as for a study's options."""
        with suppress(OptionError):  # which `learner` raises again
            if self.given or any(self.settings.get(box.name) for box in _OF_STUDIES):
                return as_python(self.learner())
        return self.title

    def _fits(self, form: MethodOptions) -> bool:
        return self.member in ("", *form.members) and self.settings.keys() <= form.names

    def _names_own_code(self) -> bool:
        if names_own_code({"method": self.method}):  # first, as its options depend on its class
            return True
        with suppress(OptionError):  # no method can be made of it until the user has mended it
            return names_own_code({"options": self._options()})
        return False

    def _typed(self) -> list[tuple[str, str]]:
        return [(key, text.strip()) for key, text in self.settings.items() if text.strip()]

    def _options(self) -> dict[str, Any]:
        options = parse_options(f"{key}={text}" for key, text in self._typed())
        own = self.member_options.strip()
        if self.method in _JAVA_MEMBERS:
            if self.member:
                options["options"] = self._java_options(options.get("options", ""), own)
            elif own:
                raise OptionError("choose a member learner, or clear the member's options")
            return options
        role = MethodOptions(self.method).role
        if self.member:
            options[str(role)] = self.member
        if own and self.member.startswith("weka:"):
            return options | {f"{role}__options": own}
        try:
            words = split_words(own)
        except ValueError as error:
            raise OptionError(f"cannot read the member's options: {str(error).lower()}") from None
        return options | {f"{role}__{key}": value for key, value in parse_options(words).items()}

    def _java_options(self, typed: str, own: str) -> str:
        template, short = _JAVA_MEMBERS[self.method], self.member.removeprefix("weka:")
        if self.method.startswith("mulan:"):
            member = template.format(f"{short}({own!r})" if own else f"{short}()")
            return f"{member}, {typed}" if typed else member
        if {"-W", "--"} & set(typed.split()):
            raise OptionError("the options name a learner with -W, so leave the member at default")
        member = SHORT_NAMES["Weka"][short].full_name + (f" -- {own}" if own else "")
        return f"{typed} {template.format(member)}".strip()


def entries_for(methods: Any) -> list[MethodEntry]:
    """An entry for each method, given as to `compare`."""
    study = StudySpec(methods=methods)
    return list(map(MethodEntry.of, study.method_names, study.methods))


def method_specs(entries: Sequence[MethodEntry]) -> list[_Method]:
    """Their specs. Copies that have the same name are numbered."""
    taken, specs = {entry.title for entry in entries if entry.given}, []
    for entry in entries:
        name, number = entry.title, 1
        while name in taken and not entry.given:
            name = f"{entry.title} #{(number := number + 1)}"
        taken.add(name)
        specs.append(replace(entry, name=name).spec())
    return specs


def plain_prices(text: str) -> tuple[float, float] | None:
    """The two numbers in a text like "prices:miss=5,false_alarm=1"."""
    with suppress(OptionError):
        if isinstance(prices := bound_cost(text, None), Prices):
            miss, false_alarm = prices.per_label(1)
            return float(miss[0]), float(false_alarm[0])
    return None


def _as_typed(value: Any) -> Any:
    is_named = isinstance(value, Prices) and plain_prices(value.name) is not None
    return value.name if is_named and get_metric(value.name) == value else value


def _documented(kind: type) -> dict[str, str]:
    """What the docstrings of a class and its bases say of each parameter."""
    helps: dict[str, str] = {}
    for each in reversed(kind.__mro__):
        text = inspect.cleandoc(each.__doc__ or "")
        for names, values, meaning in re.findall(r"(?m)^([\w, ]+) : (.*)((?:\n    .*)*)", text):
            helps |= dict.fromkeys(names.split(", "), " ".join(f"{values}. {meaning}".split()))
    return helps


def seeded_copy(model: Any, kind: type[_Learner]) -> _Learner:
    """An unfitted copy, by default of `kind()`, whose fit can be repeated."""
    if model is not None and not isinstance(model, kind):
        raise OptionError(
            f"model must be a {kind.__name__}, as in {kind.__name__}(); got {model!r}"
        )
    copy: _Learner = kind() if model is None else clone(model)
    if copy.random_state is None:
        copy.set_params(random_state=0)
    return copy
