"""Each decision's chance of review, the draw that settles it, and the choices made for learners."""
