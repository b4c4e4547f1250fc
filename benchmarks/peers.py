"""Other engines on a scene of rockslide.py, each in a process of its own.

    python peers.py ENGINE SCENE.npz RESULT.npz

It needs only NumPy and the engine, since Debian's Yade runs under the system's Python. An engine
gives its step in seconds, a function that takes one, and one that gives each block's centre and its
turn since the start as a quaternion w, x, y, z.
"""

import math
import shutil
import sys
import time
from functools import partial
from importlib.machinery import SourceFileLoader
from types import ModuleType

import numpy as np

GRAVITY = [0, 0, -9.81]


def bodies(scene):
    """Each one's centre, its corners about that, and whether it is fixed."""
    for centre, corners in zip(
        scene["centres"], np.split(scene["corners"], scene["ends"]), strict=False
    ):
        yield centre, corners, False
    for corners in scene["fixed"]:
        yield corners.mean(axis=0), corners - corners.mean(axis=0), True


def rapier(scene, tight=False):
    import rapier3d as rp

    world, friction = rp.PhysicsWorld(gravity=GRAVITY), float(scene["friction"])
    world.set_num_threads(1)
    dials = world.integration_parameters
    dials.dt, dials.normalized_prediction_distance = (1 / 120, 0.15) if tight else (1 / 30, 0.02)
    dials.num_solver_iterations, dials.num_internal_pgs_iterations = 4, 1
    dials.contact_softness = rp.SpringCoefficients(30, 10.0)
    dials.static_contact_softness = rp.SpringCoefficients(60, 10.0)
    dials.contact_recycling = dials.friction_in_bias_pass = True
    dials.max_ccd_substeps, handles = 1, []
    for centre, corners, fixed in bodies(scene):
        body = (rp.RigidBody.fixed() if fixed else rp.RigidBody.dynamic()).translation(
            tuple(centre)
        )
        shape = rp.Collider.convex_hull(corners.astype(np.float32)).density(float(scene["density"]))
        shape = shape.friction(friction).restitution(0.0)
        handles.append(world.add_body(body.gyroscopic_forces(True).can_sleep(False), [shape]))
    if len(scene["triangles"]):
        points = scene["triangles"].reshape(-1, 3).astype(np.float32)
        numbers = np.arange(len(points), dtype=np.uint32).reshape(-1, 3)
        ground = rp.Collider.trimesh(points, numbers, rp.TriMeshFlags.FIX_INTERNAL_EDGES)
        world.add_body(rp.RigidBody.fixed(), [ground.friction(friction).restitution(0.0)])

    def poses():
        found = (world.rigid_bodies[handle] for handle in handles)
        return [[*body.translation, *np.roll(body.rotation.quaternion, 1)] for body in found]

    return dials.dt, world.step, poses


def box3d(scene):
    from robox3d import World

    world, step_s, made = World(GRAVITY, substeps=4, worker_count=1, enable_sleep=False), 1 / 30, []
    for centre, corners, fixed in bodies(scene):
        made.append(world.create_body(centre, None, "static" if fixed else "dynamic"))
        made[-1].add_hull(corners, float(scene["density"]), float(scene["friction"]))

    def poses():
        return [[*body.position, *np.roll(body.rotation, 1)] for body in made]

    return step_s, partial(world.step, step_s), poses


def mujoco(scene):
    import mujoco as mj

    spec = mj.MjSpec()
    spec.memory, option = (64 + len(scene["centres"])) << 20, spec.option
    option.timestep, option.gravity, option.solver = 0.02, GRAVITY, mj.mjtSolver.mjSOL_CG
    option.iterations, option.tolerance, option.impratio = 20, 1e-6, 100
    option.cone = mj.mjtCone.mjCONE_ELLIPTIC
    for n, (centre, corners, fixed) in enumerate(bodies(scene)):
        spec.add_mesh(name=str(n), uservert=corners.ravel())
        body = spec.worldbody.add_body(pos=centre)
        contact = {"friction": [float(scene["friction"]), 0, 0], "solref": [0.08, 1]}
        body.add_geom(
            type=mj.mjtGeom.mjGEOM_MESH, meshname=str(n), density=float(scene["density"]), **contact
        )
        if not fixed:
            body.add_freejoint()
    model = spec.compile()
    data = mj.MjData(model)
    return option.timestep, partial(mj.mj_step, model, data), lambda: data.qpos.reshape(-1, 7)


def yade(scene):
    sys.argv = [shutil.which("yade"), "-n", "-j1"]  # its launcher makes the package usable
    SourceFileLoader("launcher", sys.argv[0]).exec_module(ModuleType("launcher"))
    from yade import wrapper as yd

    omega, density, starts = yd.Omega(), float(scene["density"]), []
    angle = math.atan(scene["friction"])
    material = yd.PolyhedraMat(density=density, young=1e10, poisson=2.0, frictionAngle=angle)
    for centre, corners, fixed in bodies(scene):
        body = yd.Body(shape=yd.Polyhedra(v=corners.tolist()), material=material)
        body.aspherical, body.groupMask = True, 3 if fixed else 1
        body.state.pos, body.state.ori = list(centre), body.shape.GetOri()
        body.state.mass = body.shape.GetVolume() * density
        body.state.inertia = body.shape.GetInertia() * density
        body.state.blockedDOFs = "xyzXYZ" * fixed
        starts.append(body.shape.GetOri().conjugate())
        omega.bodies.append(body)
    omega.engines = [
        yd.ForceResetter(),
        yd.InsertionSortCollider(
            [yd.Bo1_Polyhedra_Aabb()], verletDist=0.1, avoidSelfInteractionMask=2
        ),
        yd.InteractionLoop(
            [yd.Ig2_Polyhedra_Polyhedra_PolyhedraGeom()],
            [yd.Ip2_PolyhedraMat_PolyhedraMat_PolyhedraPhys()],
            [yd.Law2_PolyhedraGeom_PolyhedraPhys_Volumetric()],
        ),
        yd.NewtonIntegrator(gravity=GRAVITY, damping=0.0),
    ]
    omega.dt = 3e-4

    def poses():
        turns = (body.state.ori * start for body, start in zip(omega.bodies, starts, strict=True))
        return [
            [*b.state.pos, *(q[k] for k in (3, 0, 1, 2))]
            for b, q in zip(omega.bodies, turns, strict=True)
        ]

    return omega.dt, omega.step, poses


ENGINES = {
    "box3d": box3d,
    "rapier": rapier,
    "tight": partial(rapier, tight=True),
    "mujoco": mujoco,
    "yade": yade,
}

if __name__ == "__main__":
    engine, given, result = sys.argv[1:]
    scene = dict(np.load(given))
    step_s, step, poses = ENGINES[engine](scene)
    wanted, done, began_s = round(scene["duration_s"] / step_s), 0, time.process_time()
    limit_s = 30 if engine == "yade" else math.inf  # it would need hours
    while done < wanted and time.process_time() < began_s + limit_s:
        step()
        done += 1
    seconds = (time.process_time() - began_s) * wanted / done
    np.savez(result, seconds=seconds, whole=done == wanted, poses=poses()[: len(scene["centres"])])
