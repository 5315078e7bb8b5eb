// Draws coloured meshes with WebGL 2.

const VERTEX = `#version 300 es
uniform mat4 camera, place;
layout(location = 0) in vec3 vertex;
layout(location = 1) in vec3 normal;
out vec3 point, facing;
void main() {
  point = (place * vec4(vertex, 1)).xyz;
  facing = mat3(place) * normal;
  gl_Position = camera * vec4(point, 1);
}`;

const SHADOW_VERTEX = `#version 300 es
uniform mat4 camera, place;
uniform float level;
layout(location = 0) in vec3 vertex;
void main() {
  vec3 point = (place * vec4(vertex, 1)).xyz;
  vec2 slant = vec2(-0.1, 0.35) * max(point.z - level, 0.0);
  gl_Position = camera * vec4(point.xy + slant, level + 0.002, 1);
}`;

const fragment = body => `#version 300 es
precision highp float;
uniform vec4 colour;
uniform vec3 eye;
out vec4 pixel;
${body}`;

// A mesh without normals is shaded face by face.
const SOLID = fragment(`in vec3 point, facing;
void main() {
  vec3 face = cross(dFdx(point), dFdy(point));
  vec3 normal = normalize(dot(facing, facing) > 0.0 ? facing : face);
  vec3 sun = normalize(vec3(0.5, -0.3, 0.8)), sight = normalize(eye - point);
  float light = 0.5 + 0.4 * max(dot(normal, sun), 0.0) + 0.3 * abs(dot(normal, sight));
  float gleam = 0.18 * pow(max(dot(normal, normalize(sun + sight)), 0.0), 24.0);
  pixel = vec4(colour.rgb * light + gleam, colour.a);
}`);

const FLOOR = fragment(`in vec3 point, facing;
void main() {
  vec2 cells = 2.0 * point.xy, gap = abs(fract(cells - 0.5) - 0.5) / fwidth(cells);
  float line = 1.0 - min(min(gap.x, gap.y), 1.0), near = exp(-0.12 * distance(point, eye));
  pixel = vec4(mix(colour.rgb, vec3(0.5), near * (0.07 + 0.6 * line)), 1);
}`);

const SHADOW = fragment("void main() { pixel = vec4(0, 0, 0, 0.14); }");

export const BACKGROUND = [0.97, 0.975, 0.98, 1];

// The server sends arrays as base 64.
export function unpack(text, Kind = Float32Array) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Kind(bytes.buffer);
}

export class Painter {
  constructor(gl) {
    this.gl = gl;
    this.programs = {
      solid: this.#program(VERTEX, SOLID),
      floor: this.#program(VERTEX, FLOOR),
      shadow: this.#program(SHADOW_VERTEX, SHADOW),
    };
    gl.enable(gl.DEPTH_TEST);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.stencilFunc(gl.EQUAL, 0, 255); // so that shadows do not darken each other
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.INCR);
  }

  #program(...sources) {
    const gl = this.gl, program = gl.createProgram();
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((kind, i) => {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, sources[i]);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    });
    gl.linkProgram(program);
    const names = ["camera", "place", "colour", "eye", "level"];
    const uniforms = names.map(name => [name, gl.getUniformLocation(program, name)]);
    return { program, ...Object.fromEntries(uniforms) };
  }

  mesh({ vertices, normals, faces }) {
    const gl = this.gl, arrays = gl.createVertexArray(), indices = unpack(faces, Uint32Array);
    const upload = (target, values) => {
      gl.bindBuffer(target, gl.createBuffer());
      gl.bufferData(target, values, gl.STATIC_DRAW);
    };
    gl.bindVertexArray(arrays);
    upload(gl.ELEMENT_ARRAY_BUFFER, indices);
    [vertices, normals].filter(Boolean).forEach((values, location) => {
      upload(gl.ARRAY_BUFFER, unpack(values));
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, 3, gl.FLOAT, false, 0, 0);
    });
    return { arrays, count: indices.length };
  }

  // Each thing has a mesh, a colour, and a 4 by 4 matrix for its place.
  paint({ matrix, eye }, { floors, solids, glassy, level }) {
    const gl = this.gl;
    const draw = (shader, things) => {
      gl.useProgram(shader.program);
      gl.uniformMatrix4fv(shader.camera, false, matrix);
      gl.uniform3fv(shader.eye, eye);
      gl.uniform1f(shader.level, level ?? 0);
      for (const { mesh, colour, place } of things) {
        gl.uniformMatrix4fv(shader.place, false, place);
        gl.uniform4fv(shader.colour, colour);
        gl.bindVertexArray(mesh.arrays);
        gl.drawElements(gl.TRIANGLES, mesh.count, gl.UNSIGNED_INT, 0);
      }
    };
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clearColor(...BACKGROUND);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    draw(this.programs.solid, solids);
    draw(this.programs.floor, floors);
    if (level !== null) {
      gl.enable(gl.STENCIL_TEST);
      draw(this.programs.shadow, solids);
      gl.disable(gl.STENCIL_TEST);
    }
    draw(this.programs.solid, glassy);
  }
}
