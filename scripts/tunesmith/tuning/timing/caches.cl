// Reads a buffer of zeros, which pushes all else out of the caches. Writing would leave dirty lines
// behind, and the next kernel would pay for them. The store only keeps the load from being dropped.
kernel void evict(global uint4* zeros) {
    const size_t i = get_global_id(0) * 2;  // a read for every 32 bytes, the shortest cache line
    if (zeros[i].x) zeros[i].y = 1;
}
