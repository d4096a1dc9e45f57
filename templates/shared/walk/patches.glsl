// Where an output runs across an input, threads take a walk's indices in patches, so that they share the cache lines
// of both. The first `width` indices run across, as the input does. vkgen_arrange_patches is the other side.

// Threads side by side take `run` indices down, then go across. Past an edge, it gives `count` or more.
uint index_in_patches(uint place, uint width, uint count, uint run) {
  const uint WIDTH = 32, HEIGHT = 64;
  uint patches_across = (width + WIDTH - 1) / WIDTH, patch_index = place / (WIDTH * HEIGHT);
  uint across = patch_index % patches_across * WIDTH + place / run % WIDTH;
  uint down = patch_index / patches_across * HEIGHT + place % (WIDTH * HEIGHT) / (WIDTH * run) * run + place % run;
  return across < width ? down * width + across : count;
}
