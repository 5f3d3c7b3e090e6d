constraints:
  - src_offset_x == 0 and src_offset_y == 0 and dst_offset == 0
  - cols % 4 == 0 and rows % 8 == 0 and src_step % 4 == 0 and dst_step % 4 == 0
global: ["round_up(cols / 4, 32)", "round_up(rows / 8, 4)"]
local: [32, 4]
