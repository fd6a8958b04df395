"""The MuJoCo plant, its sensors and the people around it."""
