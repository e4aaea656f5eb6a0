/* warmstart: GPU work that is prepared once and run many times.
 *
 * Open a device (device.h) and make buffers on it (buffer.h). Load a kernel from source (kernel.h):
 * it compiles once, and comes from the cache ever after. Queue launches on a stream (stream.h), or
 * record them as a graph and replay that (graph.h).
 *
 * To evaluate a logic circuit, load it (circuit.h), make a plan for a device, and queue evaluations
 * of the plan on a stream (plan.h).
 *
 * base.h has the conventions that hold throughout.
 */
#ifndef WARMSTART_WARMSTART_H
#define WARMSTART_WARMSTART_H

#include <warmstart/assignment.h>
#include <warmstart/base.h>
#include <warmstart/buffer.h>
#include <warmstart/check.h>
#include <warmstart/circuit.h>
#include <warmstart/circuit_cache.h>
#include <warmstart/constraints.h>
#include <warmstart/count.h>
#include <warmstart/device.h>
#include <warmstart/event.h>
#include <warmstart/executable.h>
#include <warmstart/executable_cache.h>
#include <warmstart/future.h>
#include <warmstart/graph.h>
#include <warmstart/graph_info.h>
#include <warmstart/kernel.h>
#include <warmstart/kernel_cache.h>
#include <warmstart/launch.h>
#include <warmstart/optimizer.h>
#include <warmstart/plan.h>
#include <warmstart/registry.h>
#include <warmstart/store.h>
#include <warmstart/stream.h>
#include <warmstart/stream_group.h>
#include <warmstart/stream_pool.h>
#include <warmstart/stream_stats.h>
#include <warmstart/task_graph.h>
#include <warmstart/vulkan.h>
#include <warmstart/weights.h>
#include <warmstart/xgcf.h>

#endif
