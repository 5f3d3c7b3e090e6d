"""All rewrites, in the order in which they are applied."""

from tunesmith.rewrites.rewrite import Rewrite
from tunesmith.rewrites.transforms.coarsening import Coarsening, Striding
from tunesmith.rewrites.transforms.constants import Constants
from tunesmith.rewrites.transforms.fixed_group import FixedGroup
from tunesmith.rewrites.transforms.full_unrolling import FullUnrolling
from tunesmith.rewrites.transforms.global_ids import GlobalIds
from tunesmith.rewrites.transforms.load_hoisting import LoadHoisting
from tunesmith.rewrites.transforms.padding import Padding
from tunesmith.rewrites.transforms.regrouping import Regrouping
from tunesmith.rewrites.transforms.relaxing import Relaxing
from tunesmith.rewrites.transforms.restrict import Restrict
from tunesmith.rewrites.transforms.scalar_promotion import ScalarPromotion
from tunesmith.rewrites.transforms.spreading import Spreading
from tunesmith.rewrites.transforms.swapping import Swapping
from tunesmith.rewrites.transforms.unroll_and_jam import UnrollAndJam
from tunesmith.rewrites.transforms.unrolling import Unrolling
from tunesmith.rewrites.transforms.vector_loads import VectorLoads

REWRITES: tuple[Rewrite, ...] = (
    Restrict(),
    GlobalIds(),
    Spreading(),
    Constants(),
    FullUnrolling(),
    Regrouping(),
    FixedGroup(),
    Relaxing(),
    ScalarPromotion(),
    Swapping(),
    Padding(),
    Coarsening(),
    Striding(),
    UnrollAndJam(),
    Unrolling(),
    LoadHoisting(),
    VectorLoads(),
)
