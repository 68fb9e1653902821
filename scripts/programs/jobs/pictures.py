"""pygfx draws a lit knot with no window, and reads each picture back."""

import pygfx as gfx
from rendercanvas.offscreen import RenderCanvas

from timing import repeat

canvas = RenderCanvas(size=(320, 240), pixel_ratio=1)
renderer = gfx.WgpuRenderer(canvas)
knot = gfx.Mesh(gfx.torus_knot_geometry(), gfx.MeshPhongMaterial(color="teal"))
scene = gfx.Scene().add(knot, gfx.AmbientLight(), gfx.DirectionalLight())
camera = gfx.PerspectiveCamera()
camera.show_object(knot)


def draw() -> None:
    knot.local.euler_y += 0.1
    renderer.render(scene, camera)


canvas.request_draw(draw)
repeat(canvas.draw)
