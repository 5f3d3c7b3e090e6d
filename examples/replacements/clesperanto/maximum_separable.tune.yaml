constraints: ["N in (7, 15)"]
global: global_x * global_y * global_z / 8
local: 256
