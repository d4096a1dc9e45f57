outputs:
  shaders.rs: shaders.rs.j2
