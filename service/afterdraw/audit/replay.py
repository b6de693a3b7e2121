"""Checks 5 to 8: what the entries say, against the rules."""

import math
from array import array
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from afterdraw.audit import Check, Failed, require
from afterdraw.audit.kept import Kept
from afterdraw.audit.samples import Samples
from afterdraw.audit.tallies import Tallies
from afterdraw.audit.trees import Tree
from afterdraw.protocol import UNDO_WITHIN, ProtocolError, beacon, entries
from afterdraw.protocol.draw import draw_words, probability_of
from afterdraw.protocol.entries import Event, Reason, Scope, Source, Status

_OPEN, _CLOSED, _LABELLED, _FINAL = range(4)  # a selected decision; a final label has no undo
_PROBABILITIES, _DRAWS = Check.PROBABILITIES, Check.ONE_DRAW_EACH
_RANDOMNESS, _LABELS = Check.RANDOMNESS, Check.LABELS


class Replay:
    def __init__(
        self, decisions: Tree, oversight: Tree, chain: beacon.Chain, kept: Sequence[Kept]
    ) -> None:
        self._decisions, self._oversight, self._chain = decisions, oversight, chain
        self.tallies = Tallies(1.0)  # until the first policy
        self.source: int | None = None
        self._probabilities: dict[int, float] = {}  # by the thresholds that the policy allows
        self._rubric: entries.Rubric | None = None
        self.samples = Samples(decisions)
        self._rates: list[tuple[int, float]] = []  # each, after the last decision before it
        self._last_decision = -1
        self.undrawn = deque[tuple[int, int, float, float]]()
        self._drawn_size = 0
        self._commitments = deque[tuple[entries.Commitment, bool]]()
        self._beacon: entries.Beacon | None = None
        self._beacon_index = self._erased_end = 0
        self._erased_undrawn: list[range] = []
        # For each selected decision: its state, revision, first rater and first label's time.
        self._states, self._revisions = bytearray(), array("I")
        self._raters, self._times = array("I"), array("Q")
        self._first_open = 0
        self._requested: set[int] = set()
        self.draws = self.erasures = 0
        self.unwitnessed: list[int] = []
        sightings = sorted(
            (k.checkpoint.size, k.seen) for k in kept if k.seen and k.log == "oversight"
        )
        self._seen_sizes = [size for size, _ in sightings]
        self._seen_by = [seen for _, seen in sightings]
        for i in reversed(range(len(sightings) - 1)):
            self._seen_by[i] = min(self._seen_by[i : i + 2])
        self.rules: dict[tuple[str, type], Callable[[Any], None]] = {
            ("decisions", entries.Policy): self._policy,
            ("decisions", entries.Rubric): self._new_rubric,
            ("decisions", entries.Decision): self._decision,
            ("decisions", entries.Reference): self.samples.reference,
            ("decisions", entries.Offer): self.samples.offer,
            ("decisions", entries.Choice): self.samples.choice,
            ("decisions", entries.Restore): decisions.restored,
            ("oversight", entries.Restore): oversight.restored,
            ("oversight", entries.Commitment): self._commitment,
            ("oversight", entries.Beacon): self._reveal,
            ("oversight", entries.Draw): self._draw,
            ("oversight", entries.Label): self._label,
            ("oversight", entries.Request): self._request,
            ("oversight", entries.PeriodEnd): self._period_end,
            ("oversight", entries.Erasure): self._erasure,
        }
        """Each runs before its entry is added to its tree."""

    def _policy(self, policy: entries.Policy) -> None:
        least = min(policy.thresholds)
        require(least >= policy.floor, _PROBABILITIES, "it allows less than its floor")
        known = policy.source in list(Source) and self.source in (None, policy.source)
        require(known, _RANDOMNESS, "its source of randomness is unknown, or has changed")
        self._probabilities = {
            threshold: probability_of(threshold) for threshold in policy.thresholds
        }
        rate = self._probabilities[policy.thresholds[0]]
        self._rates.append((self._last_decision, rate))
        if self.source is None:
            self.source, self.tallies = policy.source, Tallies(rate)

    def _new_rubric(self, rubric: entries.Rubric) -> None:
        last = self._rubric or entries.Rubric(0, 0, 1, b"")
        is_next = self.source is not None and rubric.version == last.version + 1
        follows = is_next and rubric.scoring in (last.scoring, rubric.version)
        require(follows, Check.FORMAT, "it does not follow the last rubric")
        if self._rubric and rubric.scoring == rubric.version:
            self.tallies.begin_period(self._decisions.size)
        self._rubric = rubric

    def opening_rate(self, start: int) -> float:
        """The rate in force at the first decision from `start` on."""
        return [rate for before, rate in self._rates if before < start][-1]

    def _decision(self, decision: entries.Decision) -> None:
        _, threshold, proxy, model, _ = decision
        if entries.MAX_MODELS < model < entries.OTHER_MODELS:
            raise Failed(Check.FORMAT, "its model's number is out of range")
        if threshold not in self._probabilities:
            raise Failed(_PROBABILITIES, "its probability is not one that its policy allows")
        if not (self._rubric and (0 <= proxy <= 1 or proxy == entries.NO_PROXY)):
            raise Failed(Check.FORMAT, "it has no rubric, or its proxy is out of range")
        index = self._last_decision = self._decisions.size
        self.undrawn.append((index, threshold, self._probabilities[threshold], proxy))

    def _cites(self, entry: entries.Draw | entries.Commitment, start: int) -> None:
        require(entry.start == start, _DRAWS, f"it starts at {entry.start}, and not at {start}")
        cited = start < entry.end == self._decisions.size and entry.root == self._decisions.root()
        require(cited, _DRAWS, "it does not cite the decisions before it")

    def _commitment(self, promise: entries.Commitment) -> None:
        start = self._commitments[-1][0].end if self._commitments else self._drawn_size
        self._cites(promise, start)
        ours = self.source == Source.DRAND and promise.chain == self._chain.fingerprint
        require(ours, _RANDOMNESS, "it names a beacon other than the one that you trust")
        due = self._chain.due(promise.round)
        in_future = due > max(promise.time, self._decisions.time)
        require(in_future, _RANDOMNESS, "its round was not in the future")
        first = bisect_right(self._seen_sizes, self._oversight.size)
        witnessed = first < len(self._seen_by) and self._seen_by[first] < due
        self._commitments.append((promise, witnessed))

    def _reveal(self, reveal: entries.Beacon) -> None:
        promised = self._commitments and self._commitments[0][0].round == reveal.round
        awaited = promised and not self._beacon
        require(awaited, _RANDOMNESS, "it is not the round that was committed to")
        require(beacon.can_check(), _RANDOMNESS, beacon.NEEDS_EXTRA[:-1])
        try:
            self._chain.check(reveal.round, reveal.signature)
        except ProtocolError as error:
            raise Failed(_RANDOMNESS, str(error)) from None
        self._beacon, self._beacon_index = reveal, self._oversight.size

    def _draw(self, draw: entries.Draw) -> None:
        if self.source == Source.LOCAL:
            self._cites(draw, self._drawn_size)
        else:
            from_beacon = self._beacon and draw.seed == beacon.seed_of(self._beacon.signature)
            require(from_beacon, _RANDOMNESS, "its seed is not the beacon's")
            at_once = self._oversight.size == self._beacon_index + 1
            require(at_once, _RANDOMNESS, "it does not come straight after its round")
            (promise, witnessed), self._beacon = self._commitments.popleft(), None
            same = (draw.start, draw.end, draw.root) == (promise.start, promise.end, promise.root)
            require(same, _DRAWS, "its range is not the one that was committed to")
            if not witnessed:
                self.unwitnessed.append(self._oversight.size)
        tallies, undrawn, words = self.tallies, self.undrawn, draw_words(draw).tolist()
        tallies.begin_draw(draw.start)
        while undrawn and undrawn[0][0] < draw.end:
            index, threshold, probability, proxy = undrawn.popleft()
            columns = tallies.unselected
            if words[index - draw.start] <= threshold:
                columns = tallies.selected
                tallies.losses.append(math.nan)
                erased = any(index in span for span in self._erased_undrawn)
                self._states.append(_CLOSED if erased else _OPEN)
                for column in (self._revisions, self._raters, self._times):
                    column.append(0)
            columns.indices.append(index)
            columns.probabilities.append(probability)
            columns.proxies.append(proxy)
        self._drawn_size, self.draws = draw.end, self.draws + 1
        self._erased_undrawn = [span for span in self._erased_undrawn if span.stop > draw.end]

    def _request(self, request: entries.Request) -> None:
        require(request.decision < self._drawn_size, _LABELS, "its decision is not drawn yet")
        require(request.decision not in self._requested, _LABELS, "it is a repeat")
        self._requested.add(request.decision)

    def _label(self, label: entries.Label) -> None:
        known = (
            label.event <= max(Event)
            and label.reason <= max(Reason)
            and label.status <= max(Status)
        )
        scored = 0 <= label.score <= 1 and (label.status == Status.RATED or label.score == 0)
        require(known and scored, _LABELS, "its event, reason, status or score is not allowed")
        if label.reason == Reason.GOLD:
            return
        place = self.tallies.place_of(label.decision)
        if label.reason == Reason.REQUESTED:
            asked = label.decision in self._requested and place is None
            require(asked, _LABELS, f"decision {label.decision} was selected, or not requested")
            return
        if place is None:
            raise Failed(_LABELS, f"decision {label.decision} was not selected")
        if label.reason != Reason.DRAWN:
            return
        state = self._states[place]
        self._revisions[place] += 1
        require(label.revision == self._revisions[place], _LABELS, "its revision is out of order")
        if label.event == Event.FIRST:
            require(state == _OPEN, _LABELS, "its task was not open")
            self._states[place] = _LABELLED
            self._raters[place], self._times[place] = label.rater, label.time
        elif label.event == Event.UNDO:
            in_time = label.time - self._times[place] <= UNDO_WITHIN
            allowed = state == _LABELLED and in_time and label.rater == self._raters[place]
            require(allowed, _LABELS, "it is not its rater's undo, within a minute")
        else:
            require(state >= _LABELLED, _LABELS, "there is no label for it to change")
            erased = label.event != Event.ERASURE or label.decision < self._erased_end
            require(erased, _LABELS, "no erasure covers its decision")
            self._states[place] = _FINAL
        if label.event <= Event.UNDO or label.event == Event.RETRACTION:
            loss = math.nan if label.event == Event.RETRACTION else 1 - label.score
            self.tallies.set_loss(place, loss)

    def _close(self, places: range) -> None:
        part = slice(places.start, places.stop)
        self._states[part] = self._states[part].replace(bytes([_OPEN]), bytes([_CLOSED]))

    def _period_end(self, end: entries.PeriodEnd) -> None:
        in_step = end.end == self._drawn_size
        require(in_step, _DRAWS, "a period must start where the draws have come to")
        self.tallies.begin_period(end.end)
        self._close(range(self._first_open, len(self._states)))
        self._first_open = len(self._states)

    def _erasure(self, erasure: entries.Erasure) -> None:
        erases = erasure.start < erasure.end and erasure.scope in list(Scope)
        require(erases, Check.FORMAT, "it erases nothing")
        self.erasures, self._erased_end = self.erasures + 1, max(self._erased_end, erasure.end)
        if erasure.scope == Scope.ALL:
            self._close(self.tallies.places_in(erasure.start, erasure.end))
            self._erased_undrawn.append(range(erasure.start, erasure.end))
            self._erased_undrawn = [
                span for span in self._erased_undrawn if span.stop > self._drawn_size
            ]

    def finish(self) -> None:
        require(self._rubric, Check.FORMAT, "the log lacks its policy or its rubric")
        require(self._erased_end <= self._decisions.size, Check.FORMAT, "an erasure passes its end")
        require(not self._beacon, _RANDOMNESS, "a round was revealed and not drawn")
        both = len(self._decisions.restores) == len(self._oversight.restores)
        require(both, Check.FORMAT, "a restore is in only one of the logs")
        require(not self.samples.chosen, Check.SAMPLES, "a choice has no decision")
