"""Five steps of OpenMM on a small box of water. It prints three digits of the energy."""

import openmm
from openmm import app

field = app.ForceField("tip3p.xml")
model = app.Modeller(app.Topology(), [])
model.addSolvent(field, boxSize=openmm.Vec3(2.1, 2.1, 2.1))
system = field.createSystem(
    model.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9, constraints=app.HBonds
)
integrator = openmm.VerletIntegrator(0.001)
context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
context.setPositions(model.positions)
integrator.step(5)
energy = context.getState(getEnergy=True).getPotentialEnergy()
print(f"output {energy / energy.unit:.3g}")
