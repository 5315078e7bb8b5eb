<mujoco model="a box on a table">
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" rgba="0.8 0.8 0.8 1"/>
    <body name="table" pos="0.62 0 0">
      <geom type="box" size="0.24 0.4 0.02" pos="0 0 0.83" rgba="0.45 0.33 0.24 1"/>
      <geom type="box" size="0.04 0.04 0.405" pos="0 0 0.405" rgba="0.45 0.33 0.24 1"/>
    </body>
    <body name="box" pos="0.5 0 1">
      <freejoint/>
      <geom type="box" size="0.12 0.15 0.15" mass="2" rgba="0.85 0.62 0.3 1"/>
    </body>
  </worldbody>
</mujoco>
