<mujoco model="cs_control arm">
  <compiler angle="radian"/>
  <option integrator="implicitfast" timestep="0.002"/>

  <default>
    <joint armature="0.1" damping="0.5" range="-2.96 2.96"/>
    <geom type="capsule" rgba="0.88 0.89 0.92 1"/>
    <position kp="3000" kv="200" forcerange="-100 100"/>
    <default class="accent">
      <geom rgba="0.13 0.42 0.75 1"/>
    </default>
    <default class="wrist">
      <position kp="800" kv="40" forcerange="-20 20"/>
    </default>
  </default>

  <worldbody>
    <body name="base">
      <geom type="cylinder" pos="0 0 0.05" size="0.08 0.05" rgba="0.25 0.26 0.3 1"/>
      <body name="turret" pos="0 0 0.12">
        <joint name="base_turn" axis="0 0 1"/>
        <geom fromto="0 0 0.03 0 0 0.18" size="0.06" mass="3.5" class="accent"/>
        <body name="shoulder" pos="0 0 0.2">
          <joint name="shoulder_bend" axis="0 1 0" range="-2.0 2.0"/>
          <geom fromto="0 0 0 0 0 0.18" size="0.052" mass="3"/>
          <body name="upper_arm" pos="0 0 0.2">
            <joint name="shoulder_turn" axis="0 0 1"/>
            <geom fromto="0 0 0 0 0 0.2" size="0.048" mass="2.5" class="accent"/>
            <body name="elbow" pos="0 0 0.2">
              <joint name="elbow_bend" axis="0 1 0" range="-2.4 2.4"/>
              <geom fromto="0 0 0 0 0 0.16" size="0.042" mass="2"/>
              <body name="forearm" pos="0 0 0.18">
                <joint name="elbow_turn" axis="0 0 1"/>
                <geom fromto="0 0 0 0 0 0.18" size="0.038" mass="1.5" class="accent"/>
                <body name="wrist" pos="0 0 0.18">
                  <joint name="wrist_bend" axis="0 1 0" range="-2.1 2.1"/>
                  <geom fromto="0 0 0 0 0 0.06" size="0.034" mass="0.8"/>
                  <body name="tool" pos="0 0 0.1">
                    <joint name="wrist_turn" axis="0 0 1" limited="false"/>
                    <geom fromto="0 0 0 0 0 0.065" size="0.015" mass="0.3" friction="0.3" rgba="0.25 0.26 0.3 1"/>
                    <site name="hand" pos="0 0 0.08"/>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="base_turn" joint="base_turn"/>
    <position name="shoulder_bend" joint="shoulder_bend"/>
    <position name="shoulder_turn" joint="shoulder_turn"/>
    <position name="elbow_bend" joint="elbow_bend"/>
    <position name="elbow_turn" joint="elbow_turn" class="wrist"/>
    <position name="wrist_bend" joint="wrist_bend" class="wrist"/>
    <position name="wrist_turn" joint="wrist_turn" class="wrist"/>
  </actuator>

  <keyframe>
    <key name="home" qpos="-0.7 0.45 0 1.55 0 1.14 0" ctrl="-0.7 0.45 0 1.55 0 1.14 0"/>
  </keyframe>
</mujoco>
