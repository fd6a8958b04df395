<mujoco model="cs_control arm with a puck">
  <include file="arm.xml"/>
  <worldbody>
    <body name="puck" pos="0.5 -0.2 0.035">
      <freejoint/>
      <geom type="cylinder" size="0.06 0.035" mass="0.2" friction="0.4" rgba="0.9 0.45 0.1 1"/>
    </body>
  </worldbody>
</mujoco>
