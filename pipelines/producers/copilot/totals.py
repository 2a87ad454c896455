"""Divides a Copilot session's running totals of dollars and tokens among its prompts."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from pipelines.producers.facts import MAX_MEASURE, Close, Usage

_NANO_AIU_PER_DOLLAR = 10**11


class Counts(NamedTuple):
    """One model's tokens, in the order of `Usage`, and their cost in Copilot's unit."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    nano_aiu: int = 0


class Prompt:
    """A run and its share of the session's totals."""

    def __init__(self, line: int, run: Close) -> None:
        self.line, self.run = line, run
        self.nano_aiu = 0
        self.shares: dict[str | None, Counts] = {}
        self.outputs: Counter[str | None] = Counter()  # Output that no shutdown has covered yet.

    def usage(self) -> tuple[Usage, ...]:
        """Return the run's usage for each model. A cost of 0 counts as not stated."""
        models = list(self.shares | self.outputs) or [None]
        shares = [self.shares.get(model, Counts()) for model in models]
        outputs = [s.output + self.outputs[m] for m, s in zip(models, shares, strict=True)]
        costs = _divide(self.nano_aiu, [share.nano_aiu for share in shares], outputs)
        usages = []
        for model, share, all_output, cost in zip(models, shares, outputs, costs, strict=True):
            uncached, output, read, write = (
                min(count, MAX_MEASURE) for count in share._replace(output=all_output)[:4]
            )
            dollars = cost / _NANO_AIU_PER_DOLLAR if self.nano_aiu else None
            if model in self.shares:
                usages.append(Usage(model, uncached, output, read, write, cost_usd=dollars))
            else:
                usages.append(Usage(model, output_tokens=output, cost_usd=dollars))
        return tuple(usage for usage in usages if usage.tokens or usage.cost_usd)


class Totals:
    """A session's last totals, and the prompts that have worked since."""

    def __init__(self) -> None:
        self._nano_aiu = 0
        self._by_model: dict[str, Counts] = {}
        self._since_checkpoint: Counter[Prompt] = Counter()  # With their output tokens.
        self._since_shutdown: dict[Prompt, None] = {}
        self._since_resume: dict[Prompt, None] = {}

    def add_output(self, prompt: Prompt, model: str | None, tokens: int) -> None:
        prompt.outputs[model] += tokens
        self._since_checkpoint[prompt] += tokens
        self._since_shutdown[prompt] = self._since_resume[prompt] = None

    def resume(self) -> None:
        self._since_resume = {}

    def divide_cost(self, nano_aiu: int, latest: Prompt) -> None:
        """Divide the growth in cost among the prompts since the last checkpoint."""
        growth = nano_aiu - self._nano_aiu if nano_aiu >= self._nano_aiu else nano_aiu
        outputs = self._since_checkpoint or {latest: 0}
        for prompt, share in zip(outputs, _divide(growth, list(outputs.values())), strict=True):
            prompt.nano_aiu += share
            prompt.run.progress += 1
        self._nano_aiu, self._since_checkpoint = nano_aiu, Counter()

    def divide_tokens(self, by_model: dict[str, Counts], latest: Prompt) -> None:
        """Divide each model's growth among the prompts that used it since the last shutdown."""
        growths = self._growths(by_model)
        prompts = list(self._since_shutdown)
        # The totals can leave out the prompts of a process that crashed.
        if sum(growth.output for growth in growths.values()) < _output_of(prompts):
            prompts = list(self._since_resume)
        prompts = prompts or [latest]
        for model, growth in growths.items():
            users = [prompt for prompt in prompts if prompt.outputs[model]] or prompts
            outputs = [user.outputs[model] or user.outputs.total() for user in users]
            costs = [
                user.nano_aiu * output // (user.outputs.total() or 1)
                for user, output in zip(users, outputs, strict=True)
            ]
            columns = [_divide(count, costs if all(costs) else outputs) for count in growth]
            columns[1] = _divide(growth.output, outputs)
            for user, *share in zip(users, *columns, strict=True):
                earlier = user.shares.get(model, Counts())
                user.shares[model] = Counts(*map(sum, zip(earlier, share, strict=True)))
        for prompt in prompts if growths else ():
            prompt.outputs.clear()
            prompt.run.progress += 1
        self._by_model = by_model or self._by_model
        self._since_shutdown, self._since_resume = {}, {}

    def _growths(self, by_model: dict[str, Counts]) -> dict[str, Counts]:
        """Return what each model has added since the last shutdown, or since a restart."""
        growths = {
            model: Counts(*map(int.__sub__, counts, self._by_model.get(model, Counts())))
            for model, counts in by_model.items()
        }
        has_fallen = any(min(growth) < 0 for growth in growths.values())
        # A total that equals this process's own output has restarted, even if it did not fall.
        is_own = 0 < _output_of(list(self._since_resume)) == sum(c[1] for c in by_model.values())
        added = by_model if has_fallen or is_own else growths
        return {model: counts for model, counts in added.items() if any(counts)}


def _output_of(prompts: list[Prompt]) -> int:
    return sum(prompt.outputs.total() for prompt in prompts)


def _divide(total: int, *weightings: Sequence[int]) -> list[int]:
    """Split the total into whole numbers, by the first weighting that is not all zeros."""
    weights = next(filter(any, weightings), [1] * len(weightings[0]))
    whole = sum(weights)
    marks = (total * part // whole for part in accumulate(weights, initial=0))
    return [end - start for start, end in pairwise(marks)]
