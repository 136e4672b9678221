"""Every check, listed once, in the order in which they run. Each may read the evidence of those before."""

from mdv_dash.backend.checks.bound import Bound
from mdv_dash.backend.checks.check import Check
from mdv_dash.backend.checks.clash import Clash
from mdv_dash.backend.checks.code import Code
from mdv_dash.backend.checks.combination import Combination
from mdv_dash.backend.checks.extreme import Extreme
from mdv_dash.backend.checks.level import Level
from mdv_dash.backend.checks.peers import Peers
from mdv_dash.backend.checks.place import Place
from mdv_dash.backend.checks.relation import Relation
from mdv_dash.backend.checks.remote import Remote
from mdv_dash.backend.checks.room import Room
from mdv_dash.backend.checks.spelling import Spelling
from mdv_dash.backend.checks.spike import Spike
from mdv_dash.backend.checks.step import Step
from mdv_dash.backend.checks.stuck import Stuck
from mdv_dash.backend.checks.twice import Twice

CHECKS: list[type[Check]] = [
    Code,
    Spelling,
    Combination,
    Level,
    Bound,
    Twice,
    Peers,
    Spike,
    Place,
    Stuck,
    Step,
    Extreme,
    Relation,
    Clash,
    Remote,
    Room,
]

ORDINARY, GROUP, ISOLATED = "ordinary", "small group", Room.kind
KINDS = list(
    dict.fromkeys([ORDINARY, Extreme.kind, Relation.kind, ISOLATED, GROUP, *(check.kind for check in CHECKS)])
)
