"""Taichi moves particles with two kernels, and reads their energy in each step."""

import taichi as ti

from timing import print_result, repeat

ti.init(arch=ti.vulkan, offline_cache=False)
COUNT = 1024
place = ti.Vector.field(2, ti.f32, COUNT)
speed = ti.Vector.field(2, ti.f32, COUNT)
energy = ti.field(ti.f32, COUNT)


@ti.kernel
def attract():  # Taichi rejects `-> None`.
    for i in place:
        for j in range(COUNT):
            distance = place[j] - place[i] + ti.Vector([i - j, 1.0]) * 1e-3
            speed[i] += 1e-6 * distance / (distance.norm() ** 3 + 1e-3)


@ti.kernel
def move():
    for i in place:
        place[i] += speed[i]
        energy[i] = speed[i].norm_sqr()


def step() -> None:
    attract()
    move()
    energy.to_numpy()


repeat(step)
print_result(energy.to_numpy().tobytes())
