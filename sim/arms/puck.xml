<mujoco model="cs_control arm with a puck">
  <include file="arm.xml"/>
  <worldbody>
    <body name="puck" pos="0.5 -0.2 0.02">
      <freejoint/>
      <geom type="cylinder" size="0.05 0.02" mass="0.2" rgba="0.9 0.45 0.1 1"/>
    </body>
  </worldbody>
</mujoco>
