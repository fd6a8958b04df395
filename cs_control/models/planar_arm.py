"""A planar arm with any number of links."""


def planar_arm_mjcf(links: int, reach: float = 1.0, timestep: float = 0.02) -> str:
    """Equal links of 1 kg in all, turning about z with a torque motor each. The site `hand` is at the tip."""
    length = reach / links
    bodies = "".join(
        f"""<body name="link{k}" pos="{length * (k > 0)} 0 {0.05 * (k == 0)}">
              <joint name="joint{k}" axis="0 0 1" damping="0.05" armature="0.02"/>
              <geom type="capsule" fromto="0 0 0 {length} 0 0" size="{min(0.02, length / 8)}" mass="{1 / links}"/>"""
        for k in range(links)
    )
    motors = "".join(f'<motor name="motor{k}" joint="joint{k}"/>' for k in range(links))
    return f"""<mujoco model="planar arm">
        <option timestep="{timestep}"/>
        <worldbody>{bodies}<site name="hand" pos="{length} 0 0"/>{"</body>" * links}</worldbody>
        <actuator>{motors}</actuator>
    </mujoco>"""
