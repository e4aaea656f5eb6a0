/* What the optimiser's tests share, on top of the conformance suite's fixture. */
#ifndef WS_TESTS_OPTIMISER_FIXTURE_H
#define WS_TESTS_OPTIMISER_FIXTURE_H

#include "conformance/suite.h"

/* The last block is not full. */
enum { BLOCK = 64, BLOCKS = 16, ITEMS = 1000, BYTES = ITEMS * 4 };

#define OPTIONS(...)                                                                               \
    (&(ws_optimizer_options){.struct_size = sizeof(ws_optimizer_options), __VA_ARGS__})
#define WITHOUT(pass) OPTIONS(.skip = WS_PASS_BIT(pass))
#define ONLY(pass) OPTIONS(.skip = ~WS_PASS_BIT(pass))

/* A launch with a thread for each item, which is marked element-wise or is not. */
#define OVER_ITEMS(...) LAUNCH(BLOCKS, BLOCK, __VA_ARGS__)
#define ELEMENTWISE(...) with_flags(OVER_ITEMS(__VA_ARGS__), WS_LAUNCH_ELEMENTWISE)
ws_launch *with_flags(ws_launch *launch, uint32_t flags);

/* Whether kernels loaded from now on, once fused, make the CPU take the paths that a GPU takes. */
extern bool fuses_as_on_a_gpu;

/* A kernel of this folder's kernels.cu, and one of any source. Tests may ask for them repeatedly.
 */
ws_kernel *kernel_named(const char *entry);
ws_kernel *new_kernel_from(ws_kernel_source source);
ws_kernel *new_kernel_of(const char *code, const char *entry);

/* After the graph's last node, as on a stream. */
ws_after after_last(const ws_graph *graph);
void then_launch(ws_graph *graph, ws_kernel *kernel, const ws_launch *launch);
void then_fill(ws_graph *graph, ws_buffer *target, size_t offset, size_t size, int value);
void then_copy(ws_graph *graph, ws_buffer *target, size_t target_offset, ws_buffer *source,
               size_t source_offset, size_t size);

/* Marked element-wise: a kernel on floats, and `blend` or `assign` on whole buffers. */
void then_apply(ws_graph *graph, ws_kernel *kernel, ws_buffer *x, float a);
void then_blend(ws_graph *graph, ws_buffer *target, ws_buffer *source);
void then_assign(ws_graph *graph, ws_buffer *target, ws_buffer *source);

/* Not element-wise: `smear` on two ranges, and on the whole of one buffer. */
void then_smear(ws_graph *graph, ws_arg target, ws_arg source, int count);
void then_stir(ws_graph *graph, ws_buffer *buffer);

/* Holds ITEMS floats between 1 and 2, which differ from those of every other. */
ws_buffer *new_data(void);

ws_graph *new_optimised(ws_graph *graph, const ws_optimizer_options *options);
ws_optimizer_report report_of(const ws_graph *optimised);
ws_node place_of(const ws_graph *optimised, ws_node original);

/* These print the whole report before they fail. */
void check_nodes(const ws_graph *optimised, size_t count);
void check_note(const ws_graph *optimised, ws_pass pass, bool applied, const char *text);
void print_notes(const ws_graph *optimised);

/* Whether a path of full edges leads from one node to the other. */
bool is_ordered(const ws_graph *graph, ws_node earlier, ws_node later);

/* The same, for the places of two nodes of the original graph. */
bool stay_ordered(const ws_graph *optimised, ws_node earlier, ws_node later);

/* Replays each from the same contents of these buffers, which end with NULL, and compares them. */
#define BUFFERS(...) ((ws_buffer *[]){__VA_ARGS__, NULL})
void check_same_bytes(ws_executable *plain, ws_executable *optimised, ws_buffer *const *buffers);

/* Optimises, checks the bytes, and gives the optimised graph. */
ws_graph *new_checked(ws_graph *graph, const ws_optimizer_options *options,
                      ws_buffer *const *buffers);

/* What NVRTC makes of the source of a kernel, for the caller to free; NULL without NVRTC. */
char *create_ptx(const ws_kernel *kernel);

int run_ptx_tests(void);
int run_ordering_tests(void);
int run_structure_tests(void);
int run_merge_tests(void);
int run_dead_write_tests(void);
int run_fusion_tests(void);
int run_shader_tests(void);
int run_source_tests(void);
int run_memory_tests(void);
int run_refit_tests(void);
int run_property_tests(void);
int run_failure_tests(void);

#endif
