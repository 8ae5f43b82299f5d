"""OpenMM's molecular dynamics, and the ASTRA Toolbox's tomography."""

import numpy as np
from serving import Turn, serve, timed


def openmm_water(side: str) -> Turn:
    """A box of 2,700 atoms with PME, whose energy is conserved."""
    import openmm
    from openmm import app, unit

    forces = app.ForceField("tip3p.xml")
    box = app.Modeller(app.Topology(), [])
    box.addSolvent(forces, boxSize=openmm.Vec3(3, 3, 3))
    system = forces.createSystem(box.topology, nonbondedMethod=app.PME)
    integrator = openmm.VerletIntegrator(0.001)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatform(side.upper()))

    def run() -> list[float]:
        context.setPositions(box.positions)
        context.setVelocities(np.zeros((system.getNumParticles(), 3)))
        integrator.step(40)
        return [context.getState(energy=True).getPotentialEnergy() / unit.kilojoule_per_mole]

    return timed(run)


def astra_sirt(side: str) -> Turn:
    """Reconstructs a phantom of 256 by 256 from 180 views."""
    import astra

    volume = astra.create_vol_geom(256, 256)
    views = astra.create_proj_geom("parallel", 1, 384, np.linspace(0, np.pi, 180, endpoint=False))
    projector = astra.create_projector("linear", views, volume)
    sinogram, _ = astra.create_sino(astra.data2d.shepp_logan(volume)[1], projector)
    image = astra.data2d.create("-vol", volume)
    options = astra.astra_dict("SIRT_CUDA" if side == "cuda" else "SIRT")
    options |= {"ProjectionDataId": sinogram, "ReconstructionDataId": image}
    if side == "cpu":
        options["ProjectorId"] = projector
    algorithm = astra.algorithm.create(options)

    def run() -> list[float]:
        astra.data2d.store(image, 0)
        astra.algorithm.run(algorithm, 10)
        return list(astra.data2d.get(image).reshape(16, 16, 16, 16).mean(axis=(1, 3)).ravel())

    return timed(run)


serve({"openmm_water": openmm_water, "astra_sirt": astra_sirt})
