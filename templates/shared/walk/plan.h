/* Walking strided buffers together, for walk.glsl and words.glsl. */

typedef struct vkgen_dim {
  uint32_t size;
  int32_t strides[VKGEN_MAX_OPERANDS];
} vkgen_dim;

typedef struct vkgen_walk {
  uint32_t operand_count;
  uint32_t rank;
  vkgen_dim dims[VKGEN_MAX_RANK]; /* innermost first */
} vkgen_walk;

/* The table of walk.glsl, of which a kernel takes as many words as its operands and its rank need. */
#define VKGEN_TABLE_WORDS(operands, rank) ((operands) + (rank) + (operands) * (rank))
typedef struct vkgen_table {
  uint32_t words[VKGEN_TABLE_WORDS(VKGEN_MAX_OPERANDS, VKGEN_MAX_RANK)];
} vkgen_table;

static inline uint32_t *vkgen_origins(vkgen_table *table) { return table->words + 1; }

/* Clears the table, and sets the operands' first elements. */
void vkgen_begin_table(vkgen_table *table, const vkgen_operands *operands);

/* A set of the operands' dims, merged where all run through them evenly, and in the order of the leader's memory.
 * The table's origins move when a dim is reversed. */
void vkgen_walk_dims(vkgen_walk *walk, const vkgen_operands *operands, uint32_t dims, uint32_t leader,
                     vkgen_table *table);

/* Adds an outermost dim along which every operand has this stride. */
void vkgen_append_dim(vkgen_walk *walk, uint32_t size, int32_t stride);
void vkgen_append_dims(vkgen_walk *walk, const vkgen_walk *outer);

uint32_t vkgen_walk_size(const vkgen_walk *walk, uint32_t first, uint32_t end);

/* Of the dims outside the set `skipped`, the one with the operand's smallest stride but 0; else the rank. */
uint32_t vkgen_fastest_dim(const vkgen_walk *walk, uint32_t operand, uint32_t skipped);

/* For a walk in an input's order. If the operand `output` runs across that, brings its fastest dim forward, for
 * patches.glsl. Gives the width to pass there, or 0, and in `places` how many the threads must cover. */
uint32_t vkgen_arrange_patches(vkgen_walk *walk, uint32_t output, uint32_t *places);

/* Fills in the table for one index, which counts through the dims from `first` up to `end`. */
void vkgen_encode_dims(const vkgen_walk *walk, uint32_t first, uint32_t end, vkgen_table *table);

/* Lines along one dim of a walk, cut into words. */
typedef struct vkgen_lines {
  uint32_t lanes;
  uint32_t length;   /* in elements */
  uint32_t words;    /* that a line can touch */
  uint32_t accesses; /* two bits for each operand */
  bool is_ragged;    /* a word may reach past its line */
} vkgen_lines;

enum { VKGEN_DIRECT, VKGEN_STRADDLED, VKGEN_REPEATED, VKGEN_GATHERED };
#define VKGEN_NO_LEADER VKGEN_MAX_OPERANDS

static inline uint32_t vkgen_access(const vkgen_lines *lines, uint32_t operand) {
  return lines->accesses >> 2 * operand & 3;
}

/* The words are those of the leader's memory, or with no leader start where the line does. */
vkgen_lines vkgen_cut_lines(const vkgen_walk *walk, uint32_t dim, const vkgen_operands *operands, uint32_t leader,
                            uint32_t lanes, vkgen_table *table);
