// Draws the surface that report.py packs into the page, with WebGL 2 and no library.
"use strict";

const element = (id) => document.getElementById(id);

const VERTEX_SHADER = `#version 300 es
in vec3 point, normal;
in float potential;
uniform mat3 rotation;
uniform vec2 zoom, shift;
out vec3 facing;
out float value;
void main() {
  vec3 seen = rotation * point;
  gl_Position = vec4(zoom * (seen.xy + shift), -0.99 * seen.z, 1.0);
  facing = rotation * normal;
  value = potential;
}`;

const FRAGMENT_SHADER = `#version 300 es
precision highp float;
in vec3 facing;
in float value;
uniform float limit;
uniform vec3 scale[5];
out vec4 colour;
void main() {
  float place = clamp(2.0 + 2.0 * value / limit, 0.0, 3.9999);
  vec3 tint = mix(scale[int(place)], scale[int(place) + 1], fract(place));
  vec3 n = normalize(facing);
  float light = 0.3 + 0.38 * max(n.z, 0.0) + 0.38 * max(dot(n, normalize(vec3(0.2, 0.7, 0.7))), 0.0);
  float shine = 0.12 * pow(max(dot(n, normalize(vec3(0.1, 0.4, 0.9))), 0.0), 60.0);
  colour = vec4(light * tint + shine, 1.0);
}`;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

function compile(gl) {
  const program = gl.createProgram();
  for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX_SHADER], [gl.FRAGMENT_SHADER, FRAGMENT_SHADER]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
  gl.useProgram(program);
  return program;
}

function upload(gl, program, surface, buffer) {
  const corners = new Uint32Array(buffer, 0, surface.corners);
  for (let i = 1; i < corners.length; i++) corners[i] += corners[i - 1];
  gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, corners, gl.STATIC_DRAW);
  gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
  gl.bufferData(gl.ARRAY_BUFFER, new Uint8Array(buffer, corners.byteLength), gl.STATIC_DRAW);
  const attributes = [["potential", 1, gl.HALF_FLOAT, 2], ["point", 3, gl.SHORT, 2], ["normal", 3, gl.BYTE, 1]];
  let offset = 0;
  for (const [name, size, type, bytes] of attributes) {
    const location = gl.getAttribLocation(program, name);
    gl.enableVertexAttribArray(location);
    gl.vertexAttribPointer(location, size, type, true, 0, offset);
    offset += size * bytes * surface.vertices;
  }
}

async function start() {
  const surface = JSON.parse(element("surface").textContent);
  const canvas = element("view");
  const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true }); // so that "Save image as" works
  if (!gl) throw new Error("this browser has no WebGL 2");
  const program = compile(gl);
  const uniform = (name) => gl.getUniformLocation(program, name);
  upload(gl, program, surface, await unpack(surface.data));
  gl.uniform3fv(uniform("scale"), surface.scale);
  gl.enable(gl.DEPTH_TEST);
  gl.enable(gl.CULL_FACE);
  gl.clearColor(1, 1, 1, 1);

  let rotation, zoom, shift;
  const side = () => Math.min(canvas.clientWidth, canvas.clientHeight);

  function draw() {
    const limit = element("limit").valueAsNumber > 0 ? element("limit").valueAsNumber : surface.limit;
    element("low").textContent = "−" + limit;
    element("high").textContent = "+" + limit;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    const { m11, m12, m13, m21, m22, m23, m31, m32, m33 } = rotation;
    gl.uniformMatrix3fv(uniform("rotation"), false, [m11, m12, m13, m21, m22, m23, m31, m32, m33]);
    gl.uniform2f(uniform("zoom"), (zoom * side()) / canvas.clientWidth, (zoom * side()) / canvas.clientHeight);
    gl.uniform2fv(uniform("shift"), shift);
    gl.uniform1f(uniform("limit"), limit);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.drawElements(gl.TRIANGLES, surface.corners, gl.UNSIGNED_INT, 0);
  }

  function reset() {
    const fit = Math.min(canvas.clientWidth / surface.extent[0], canvas.clientHeight / surface.extent[1]) / side();
    [rotation, zoom, shift] = [new DOMMatrix(), 0.85 * fit, [0, 0]];
    draw();
  }

  function move(right, down, slide) {
    const perPixel = 2 / (zoom * side());
    if (slide) shift = [shift[0] + right * perPixel, shift[1] - down * perPixel];
    else rotation = new DOMMatrix().rotateAxisAngle(down, right, 0, 0.4 * Math.hypot(right, down)).multiply(rotation);
    draw();
  }

  let last = null;
  canvas.onpointerdown = (event) => {
    last = event;
    if (event.isTrusted) canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointerup = canvas.onpointercancel = () => (last = null);
  canvas.onpointermove = (event) => {
    if (!last || event.pointerId !== last.pointerId || !event.buttons) return;
    move(event.clientX - last.clientX, event.clientY - last.clientY, event.shiftKey);
    last = event;
  };
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-25, 0], ArrowRight: [25, 0], ArrowUp: [0, -25], ArrowDown: [0, 25] }[event.key];
    if (!step) return;
    event.preventDefault();
    move(...step, event.shiftKey);
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoom = Math.min(Math.max(zoom * Math.exp(-event.deltaY / 600), 0.3), 300);
    draw();
  };
  canvas.ondblclick = reset;
  element("limit").value = surface.limit;
  element("limit").oninput = window.onresize = draw;
  reset();
  element("status").textContent = "Drag to turn, shift-drag to move, scroll to zoom, double-click to reset.";
}

const ready = start().catch((error) => {
  element("status").textContent = "The surface cannot be shown: " + error.message;
});
