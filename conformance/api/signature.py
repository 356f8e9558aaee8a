"""The parameters of a function, as a release's record gives them."""

from dataclasses import dataclass
from functools import cache
from typing import Self

from conformance.api.release import Definition


@dataclass(frozen=True)
class Signature:
    """How a function takes its arguments."""

    positional: list[str]
    defaults: dict[str, str | None]  # of every named parameter, as text; None for a required one
    has_var_args: bool
    has_var_keywords: bool
    redirects: dict[str, str]

    @classmethod
    @cache
    def of(cls, function: Definition | None) -> Self | None:
        """Returns None if the record does not know the parameters."""
        if function is None or function.parameters is None:
            return None
        positional, defaults, stars = [], {}, []
        for text in function.parameters:
            name, has_default, default = text.partition("=")
            if name.startswith("*"):
                stars.append(name)
                continue
            defaults[name] = default if has_default else None
            if not stars:
                positional.append(name)
        return cls(
            positional,
            defaults,
            has_var_args=any(star != "*" and not star.startswith("**") for star in stars),
            has_var_keywords=any(star.startswith("**") for star in stars),
            redirects=dict(function.redirects),
        )

    def parameter_for(self, keyword: str) -> str | None:
        """The parameter that a keyword reaches, under its own name or through a decorator."""
        name = self.redirects.get(keyword, keyword)
        return name if name in self.defaults else None
