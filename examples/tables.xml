<mujoco>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <geom name="table" type="box" size="0.25 0.4 0.35" pos="1.2 0 0.35" rgba=".5 .35 .2 1"/>
    <geom name="bench" type="box" size="0.4 0.25 0.2" pos="0 1.5 0.2" rgba=".5 .35 .2 1"/>
    <body name="parcel" pos="1.2 0 0.85">
      <freejoint/>
      <geom type="box" size="0.15 0.15 0.15" mass="3" rgba=".85 .6 .3 1"/>
    </body>
  </worldbody>
</mujoco>
