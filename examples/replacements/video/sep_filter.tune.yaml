constraints:
  - srcOffsetX == 0 and srcOffsetY == 0 and dst_offset == 0
  - width % 4 == 0 and height % 8 == 0 and src_step % 4 == 0 and dst_step % 4 == 0
global: ["ceil_div(width * 3 / 4, 122) * 128", height / 8]
local: [128, 1]
