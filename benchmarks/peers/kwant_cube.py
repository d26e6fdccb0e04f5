"""Runs in Kwant's environment. Building the system is not timed."""

import json
import sys
import timeit

import kwant
import numpy as np

question = json.load(sys.stdin)
potential, lattice = np.array(question["potential"]), kwant.lattice.cubic(norbs=1)
cube, lead = kwant.Builder(), kwant.Builder(kwant.TranslationalSymmetry((-1, 0, 0)))
for site, energy in np.ndenumerate(potential):
    cube[lattice(*site)], lead[lattice(0, *site[1:])] = energy, 0
cube[lattice.neighbors()] = lead[lattice.neighbors()] = -1
cube.attach_lead(lead)
cube.attach_lead(lead.reversed())
system = cube.finalized()


def transmission():
    return kwant.smatrix(system, question["energy"], out_leads=[1], in_leads=[0]).transmission(1, 0)


seconds = min(timeit.repeat(transmission, number=1, repeat=5))
print(json.dumps({"seconds": seconds, "transmission": transmission()}))
