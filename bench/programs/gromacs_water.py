"""A box of 6,500 atoms of water with PME. mdrun chooses what to offload, as it does for users."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from serving import THREADS, Turn, serve

TOPOLOGY = """\
#include "oplsaa.ff/forcefield.itp"
#include "oplsaa.ff/spce.itp"
[ system ]
water
[ molecules ]
"""
STEPS = 100
SETTINGS = f"""\
nsteps = {2 * STEPS}
dt = 0.002
coulombtype = PME
rcoulomb = 1.0
rvdw = 1.0
tcoupl = v-rescale
tc-grps = System
tau-t = 0.1
ref-t = 300
ld-seed = 1
gen-vel = yes
gen-seed = 1
"""


def water(side: str) -> Turn:
    folder = tempfile.TemporaryDirectory()

    def gmx(arguments: str) -> None:
        command = [f"{os.environ['GROMACS_PREFIX']}/bin/gmx", "-nobackup", *arguments.split()]
        subprocess.run(command, cwd=folder.name, stdin=subprocess.DEVNULL, check=True)

    Path(folder.name, "topol.top").write_text(TOPOLOGY)
    Path(folder.name, "grompp.mdp").write_text(SETTINGS)
    gmx("solvate -cs spc216.gro -box 4.05 -o conf.gro -p topol.top")
    gmx("grompp")

    def turn() -> tuple[float, list[float]]:
        kernels = "gpu" if side == "cuda" else "cpu"
        gmx(f"mdrun -nb {kernels} -ntmpi 1 -ntomp {THREADS} -notunepme -resethway -noconfout")
        log = Path(folder.name, "md.log").read_text()
        # The last table is of averages. The potential is its fifth term.
        potential = re.findall(r"Potential.*\n(.*)", log)[-2].split()[3]
        return float(re.findall(r"Time: +\S+ +(\S+)", log)[0]), [float(potential)]

    return turn


serve({"water": water})
